//! The worker that holds the logs.

fn main() {
    tlview::run_engine_worker();
}
