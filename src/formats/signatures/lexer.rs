//! Python as far as docstrings need it: statements of names, strings and marks.

use crate::formats::pattern::is_word_char;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// With its dots, or a number.
    Name(&'a str),
    Text {
        text: String,
        is_template: bool,
    },
    Mark(char),
}

pub struct Statement<'a> {
    pub indent: usize,
    pub tokens: Vec<Token<'a>>,
}

pub fn statements(mut rest: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut tokens, mut indent, mut depth) = (Vec::new(), Vec::new(), 0, 0_u32);
    while let Some(next) = rest.chars().next() {
        let word = rest.find(|c| !is_word_char(c) && c != '.').unwrap_or(rest.len());
        let len = match next {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\n' if depth == 0 => {
                statements
                    .extend((!tokens.is_empty()).then(|| Statement { indent, tokens: std::mem::take(&mut tokens) }));
                indent = rest[1..].bytes().take_while(|&byte| byte == b' ').count();
                1 + indent
            }
            _ if next.is_whitespace() => next.len_utf8(),
            _ if word <= 2 && rest[word..].starts_with(['"', '\'']) => {
                let (text, len) = string(&rest[word..], rest[..word].contains(['r', 'R']));
                tokens.push(Token::Text { text, is_template: rest[..word].contains(['f', 'F']) });
                word + len
            }
            _ if is_word_char(next) => {
                tokens.push(Token::Name(&rest[..word]));
                word
            }
            _ => {
                depth = (depth + u32::from("([{".contains(next))).saturating_sub(u32::from(")]}".contains(next)));
                tokens.push(Token::Mark(next));
                next.len_utf8()
            }
        };
        rest = &rest[len..];
    }
    statements.extend((!tokens.is_empty()).then_some(Statement { indent, tokens }));
    statements
}

/// The value of the literal at the start of `source`, and the literal's length.
fn string(source: &str, is_raw: bool) -> (String, usize) {
    let quote = &source[..if source.starts_with("\"\"\"") || source.starts_with("'''") { 3 } else { 1 }];
    let (mut text, mut characters) = (String::new(), source.char_indices().skip(quote.len()));
    while let Some((at, character)) = characters.next() {
        match character {
            _ if source[at..].starts_with(quote) => return (text, at + quote.len()),
            '\r' => {}
            '\\' => match characters.next().map(|(_, escaped)| escaped) {
                Some('\n') if !is_raw => {}
                Some('n') if !is_raw => text.push('\n'),
                Some(escaped @ ('\\' | '"' | '\'')) if !is_raw => text.push(escaped),
                escaped => text.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => text.push(character),
        }
    }
    (text, source.len())
}
