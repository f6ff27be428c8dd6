//! A worker that unpacks files.

fn main() {
    tlview::run_unpacker();
}
