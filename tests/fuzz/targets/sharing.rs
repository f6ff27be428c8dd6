//! The sieves and the redactor, on the lines of any format.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(mut viewer) = exercise::open(&exercise::framed(bytes, exercise::TRACE)) {
        for report in ["#/report", "#/report?no-source=1&no-graphs=1"] {
            assert!(viewer.try_page(report).map_or_else(|why| !why.is_empty(), |page| !page.is_empty()));
        }
    }
});
