//! Frames out of Python's printed tracebacks.

use crate::{
    formats::pattern::{captures, is_word_char, leading_number},
    model::{Frame, Interner},
};

/// Every `File "f", line 1, in g` of `text`, with the source line that follows it.
pub fn frames(text: &str, names: &mut Interner<str>) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        let Some([file, number, function]) = captures(line, "File \"{}\", line {}, in {}").filter(|_| is_frame(line))
        else {
            continue;
        };
        // Inductor prints a node's traceback as a list, with a comma after each line.
        let comma = if function.ends_with(',') { "," } else { "" };
        let code = lines.next_if(|next| !next.is_empty() && !is_frame(next));
        frames.push(Frame {
            file: names.get(file),
            line: leading_number(number).unwrap_or_default(),
            function: names.get(function.strip_suffix(comma).unwrap_or(function)),
            code: code.map(|code| names.get(code.strip_suffix(comma).unwrap_or(code))),
        });
    }
    frames
}

fn is_frame(line: &str) -> bool {
    line.starts_with("File \"")
}

/// The frames under `heading`, up to the end of their indented block.
pub fn frames_under(text: &str, heading: &str, names: &mut Interner<str>) -> Vec<Frame> {
    let Some((_, block)) = text.split_once(heading).and_then(|(_, rest)| rest.split_once('\n')) else {
        return Vec::new();
    };
    let len = block.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
    frames(&block[..len], names)
}

/// Splits `module.SomeError: message` into `SomeError` and the message.
pub fn exception(line: &str) -> Option<(&str, &str)> {
    let (path, message) = line.split_once(':')?;
    let name = path.rsplit('.').next()?;
    let is_class = name.starts_with(char::is_uppercase) && path.chars().all(|c| is_word_char(c) || c == '.');
    let is_exception =
        path.contains(".exc.") || ["Error", "Exception", "Failed", "Unsupported"].iter().any(|end| name.ends_with(end));
    (is_class && is_exception).then_some((name, message.trim_start_matches(' ')))
}
