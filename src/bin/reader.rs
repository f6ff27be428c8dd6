//! A worker that condenses stretches of logs.

fn main() {
    tlview::run_reader();
}
