//! The page.

fn main() {
    tlview::run_app();
}
