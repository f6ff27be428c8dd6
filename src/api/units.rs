//! Numbers as people read them.

pub fn duration(seconds: f64) -> String {
    match seconds.abs() {
        0.0 => "0 s".into(),
        // A gain that rounds to nothing has no sign.
        ..=0.000_000_5 => "0 µs".into(),
        ..0.000_999_5 => format!("{:.0} µs", seconds * 1e6),
        ..0.009_95 => format!("{:.1} ms", seconds * 1e3),
        ..0.999_5 => format!("{:.0} ms", seconds * 1e3),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

pub fn size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog(1024);
    let value = bytes as f64 / 1024_f64.powi(power as i32);
    let decimals = usize::from(value < 10.0 && value.fract() != 0.0);
    format!("{value:.decimals$} {}", UNITS[power as usize])
}

/// `12,345`.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// `1 rank`, `2 ranks`, `3 misses`.
pub fn plural(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

/// Sorted numbers as `0-3, 7`.
pub fn ranges(numbers: &[u32]) -> String {
    let runs = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

/// Reads `0-3, 7`. `None` if it is anything else, or lists more ranks than any job has.
pub fn parse_ranges(text: &str) -> Option<Vec<u32>> {
    const MOST: u32 = 1 << 20;
    let mut numbers = Vec::new();
    for range in text.split([',', ' ']).filter(|range| !range.is_empty()) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let last = last.parse().ok().filter(|last| *last < MOST && numbers.len() < MOST as usize)?;
        numbers.extend(first.parse::<u32>().ok()?..=last);
    }
    Some(numbers)
}

/// Reads ranks as people type them. An empty list stands for all.
pub fn chosen_ranks(typed: &str) -> Result<Vec<u32>, String> {
    let tidy = typed.replace(';', ",").replace('–', "-").split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let is_rising = |range: &str| range.is_empty() || parse_ranges(range).is_some_and(|ranks| !ranks.is_empty());
    match tidy.eq_ignore_ascii_case("all") {
        true => Ok(Vec::new()),
        false => parse_ranges(&tidy)
            .filter(|_| tidy.split([',', ' ']).all(is_rising))
            .ok_or_else(|| format!("`{typed}`: expected ranks such as 0,1 or 0-3")),
    }
}

/// `rank 2` or `ranks 0-3, 7`.
pub fn ranks(numbers: &[u32]) -> String {
    format!("{} {}", if numbers.len() == 1 { "rank" } else { "ranks" }, ranges(numbers))
}

pub fn capitalised(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// At most `most` characters, ending in an ellipsis if there were more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_readable() {
        assert_eq!(
            [0.0, -1e-8, 0.000_2, 0.004_26, 0.999_7, 3.12, 600.0].map(duration),
            ["0 s", "0 µs", "200 µs", "4.3 ms", "1.0 s", "3.1 s", "10.0 min"]
        );
        assert_eq!([0, 1536, 24 << 20, u64::MAX].map(size), ["0 B", "1.5 KiB", "24 MiB", "16 EiB"]);
        assert_eq!(plural(1_002_003, "miss"), "1,002,003 misses");
        assert_eq!(ranks(&[0, 1, 2, 3, 7, 9, 10]), "ranks 0-3, 7, 9, 10");
    }
}
