//! Reads fields out of log messages by example, at the cost of a few substring searches.

use std::str::FromStr;

use crate::input::simd;

/// Matches `template`, in which each `{}` is a field, anywhere in `text`.
///
/// A field runs up to the first occurrence of the text that follows it; a final field runs to the end.
pub fn captures<'a, const N: usize>(text: &'a str, template: &str) -> Option<[&'a str; N]> {
    let (start, mut template) = cut(template, "{}").unwrap_or((template, ""));
    let (_, mut rest) = cut(text, start)?;
    let mut fields = [""; N];
    for field in &mut fields {
        let literal;
        (literal, template) = cut(template, "{}").unwrap_or((template, ""));
        (*field, rest) = if literal.is_empty() { (rest, "") } else { cut(rest, literal)? };
    }
    Some(fields)
}

/// Does what `split_once` does, several times as fast on a line.
pub fn cut<'a>(text: &'a str, phrase: &str) -> Option<(&'a str, &'a str)> {
    simd::find(text.as_bytes(), phrase.as_bytes()).map(|at| (&text[..at], &text[at + phrase.len()..]))
}

/// The word after the words `key`, without a trailing comma.
pub fn word_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.match_indices(key).find_map(|(at, _)| {
        let value = &text[at + key.len()..];
        let stands_alone = !text[..at].ends_with(is_word_char) && value.starts_with([' ', '\t']);
        let word = value.split_ascii_whitespace().next().filter(|_| stands_alone)?;
        Some(word.trim_end_matches(','))
    })
}

pub fn number_after<T: FromStr>(text: &str, key: &str) -> Option<T> {
    leading_number(word_after(text, key)?)
}

/// The integer that `text` starts with, whatever follows it.
pub fn leading_number<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim_start();
    let sign = usize::from(text.starts_with('-'));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    text[..sign + digits].parse().ok()
}

pub fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Every byte of a wide character is one, so a text may be cut wherever the answer changes.
#[inline(always)]
pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

pub fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| cut(text, phrase).is_some())
}

pub fn first_line(text: &str) -> &str {
    text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}

/// Cuts what follows an opening bracket at its own commas, up to the bracket that closes it.
pub fn split_arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_u32, None);
    for (at, byte) in text.bytes().chain([b')']).enumerate() {
        match (quote, byte) {
            (Some(opening), _) if at < text.len() => quote = quote.filter(|_| byte != opening),
            (_, b'"' | b'\'') => quote = Some(byte),
            (_, b'(' | b'[' | b'{') => depth += 1,
            (_, b')' | b']' | b'}') if depth > 0 && at < text.len() => depth -= 1,
            (_, b',') if depth > 0 => {}
            (_, b',' | b')' | b']' | b'}') => {
                arguments.extend(Some(text[start..at].trim()).filter(|argument| !argument.is_empty()));
                start = at + 1;
                if byte != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_cuts_where_the_standard_library_does() {
        for (padding, phrase) in (0..70).flat_map(|len| ["", "a", "ab", "aab", "é\0", "b\0"].map(|own| (len, own))) {
            let text = "a".repeat(padding) + "bé\0ab";
            assert_eq!(cut(&text, phrase), text.split_once(phrase), "{text:?} at {phrase:?}");
        }
    }
}
