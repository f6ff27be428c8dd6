//! Builds the page for a route. Views decide what is said, and know nothing of how it is drawn.

mod cells;
pub mod compile;
mod dispatch;
mod graph;
mod job;
mod jump;
pub mod logs;
mod memory;
mod navigation;
mod network;
pub mod onnx;
mod outline;
pub mod place;
mod runtime;
mod scope;
mod switchers;

pub use compile::list::preview;
pub use jump::places;
pub use logs::shared::{REDACTED, runs_shown, spelled_out};
pub use network::filters::options as report_options;
pub use outline::{outline, versions};
pub use scope::Scope;
pub use switchers::ranks_found;

use crate::api::{Answer, AnswerError, Page, Tone};
use navigation::Offer;
pub use navigation::Offers;

/// This key of a route asks for every tree to be open, since a page that becomes a file has no script to open one.
pub const EXPANDED: &str = "expanded";

/// A route that leads nowhere gets a page that says why. Only a file that can no longer be read is an error.
pub fn page(scope: Scope) -> Answer<Page> {
    let mut page = or_why_not(dispatch::page(scope))?;
    logs::shared::qualify(&mut page, scope);
    Ok(page)
}

pub fn or_why_not(page: Answer<Page>) -> Answer<Page> {
    match page {
        Err(why @ (AnswerError::NotHeld(_) | AnswerError::Other(_))) => {
            let mut page = Page::new(Page::REFUSAL_TITLE);
            page.note(Tone::Muted, why.to_string());
            Ok(page)
        }
        answer => answer,
    }
}
