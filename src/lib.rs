//! tlview reads PyTorch compile traces and RCCL/NCCL debug logs, and says what is wrong in them.
//!
//! The library exists for the five binaries and the Python package. The modules below are layers:
//! each imports only those that are declared before it. `docs/architecture.md` describes them.

// Each binary uses a part of the shared layers. The lint runs natively with all features on, where all must be used.
#![cfg_attr(
    not(all(
        feature = "cli",
        feature = "worker",
        feature = "reader",
        feature = "testing",
        not(target_arch = "wasm32")
    )),
    allow(dead_code, unused_imports)
)]

mod known_files;

mod api;

#[cfg(feature = "parser")]
mod order;

#[cfg(feature = "parser")]
mod model;

#[cfg(feature = "parser")]
mod input;

#[cfg(feature = "parser")]
mod formats;

#[cfg(feature = "engine")]
mod logs;

#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
mod disk;

#[cfg(feature = "engine")]
mod analysis;

#[cfg(feature = "engine")]
mod findings;

#[cfg(feature = "engine")]
mod export;

#[cfg(feature = "engine")]
mod share;

#[cfg(feature = "engine")]
mod views;

#[cfg(feature = "engine")]
mod engine;

#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
mod digest;

#[cfg(feature = "engine")]
mod tlparse;

#[cfg(feature = "testing")]
mod viewer;

#[cfg(feature = "web")]
mod workers;

#[cfg(feature = "app")]
mod components;

#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
mod cli;

#[cfg(feature = "app")]
pub use components::run as run_app;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub use viewer::Viewer;
#[cfg(feature = "worker")]
pub use workers::engine::run as run_engine_worker;
#[cfg(feature = "highlighter")]
pub use workers::highlighter::run as run_highlighter;
#[cfg(feature = "reader")]
pub use workers::reader::run as run_reader;
#[cfg(all(feature = "cli", not(target_arch = "wasm32")))]
pub use {
    api::Privacy,
    cli::{LibraryError, OpenRun, SiteFiles, diff, digest_of, run as run_command, save_digest},
};
