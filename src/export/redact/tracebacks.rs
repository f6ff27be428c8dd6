//! Leaves out the source lines that Python prints under each frame of a traceback.

use super::LEFT_OUT;

/// Ranks print at the same time, each behind a prefix of its own.
const MOST_OPEN: usize = 1024;

#[derive(Default)]
pub struct Tracebacks {
    /// What stood before `File`, for each frame whose source may still go on.
    open: Vec<String>,
}

impl Tracebacks {
    pub fn without_source(&mut self, text: &str) -> String {
        text.split_inclusive('\n').map(|line| self.line(line)).collect()
    }

    fn line(&mut self, line: &str) -> String {
        let frame = line.find("File \"").filter(|&at| line[at..].contains(", line "));
        // Prefixes differ in their clocks.
        let fits = |prefix: &str| {
            let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
            line.is_char_boundary(prefix.len()) && prefix.bytes().zip(line.bytes()).all(is_alike)
        };
        if let Some(at) = frame {
            if !self.open.iter().any(|prefix| prefix.len() == at && fits(prefix)) {
                self.open.truncate(MOST_OPEN);
                self.open.insert(0, line[..at].into());
            }
        } else if let Some(prefix) =
            self.open.iter().find(|prefix| fits(prefix) && line[prefix.len()..].starts_with(' '))
        {
            let (indent, end) =
                (line.len() - line[prefix.len()..].trim_start_matches(' ').len(), line.trim_end().len());
            return [&line[..indent], if indent < end { LEFT_OUT } else { "" }, &line[end.max(indent)..]].concat();
        } else {
            // Another rank's line must not end this one's frame, so only the very same prefix does.
            self.open.retain(|prefix| !line.starts_with(prefix.trim_end()));
        }
        line.into()
    }
}
