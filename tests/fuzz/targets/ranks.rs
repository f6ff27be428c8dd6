//! Three ranks of one job, of which the last has only the first half of the records.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let log = |rank: usize, records: &[u8]| {
        let text = String::from_utf8_lossy(&exercise::framed(records, exercise::TRACE)).into_owned();
        (format!("rank_{rank}.log"), text.replace("\"frame_id\"", &format!("\"rank\": {rank}, \"frame_id\"")))
    };
    let logs = [log(0, bytes), log(1, bytes), log(2, &bytes[..bytes.len() / 2])];
    exercise::all_of(&logs.each_ref().map(|(name, text)| (&**name, text.as_bytes())));
});
