//! A worker that unpacks and condenses files.

fn main() {
    tlview::run_reader();
}
