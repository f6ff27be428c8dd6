//! The worker that colours code, loaded when code is first shown.

fn main() {
    tlview::run_highlighter();
}
