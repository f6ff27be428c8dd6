//! Works out the few kinds of expression that PyTorch builds its docstrings with.

use indexmap::IndexMap;

use super::lexer::Token;

const DEEPEST: usize = 32;
/// A text that doubles with each line must not fill the memory.
const LONGEST: usize = 1 << 20;

#[derive(Clone)]
pub enum Value {
    Text(String),
    Table(IndexMap<String, String>),
    /// One that no assignment gave a value.
    Name(String),
    Unknown,
}

/// A call of `add_docstr` or its like, with its arguments.
type Documentation = (String, Vec<Value>);

#[derive(Default)]
pub struct Evaluator {
    variables: IndexMap<String, Value>,
    calls: Vec<Documentation>,
}

impl Evaluator {
    pub fn run(&mut self, statement: &[Token]) -> Vec<Documentation> {
        match statement {
            [Token::Name(name), Token::Mark('='), value @ ..] => {
                if let value @ (Value::Text(_) | Value::Table(_)) = self.sum(value, 0) {
                    self.variables.insert((*name).into(), value);
                }
            }
            _ => drop(self.sum(statement, 0)),
        }
        std::mem::take(&mut self.calls)
    }

    fn sum(&mut self, tokens: &[Token], depth: usize) -> Value {
        match &parts(tokens, '+')[..] {
            _ if depth > DEEPEST => Value::Unknown,
            [only] => self.term(only, depth),
            terms => {
                let texts = terms
                    .iter()
                    .filter_map(|term| if let Value::Text(text) = self.term(term, depth) { Some(text) } else { None });
                Some(texts.collect::<String>()).filter(|text| text.len() < LONGEST).map_or(Value::Unknown, Value::Text)
            }
        }
    }

    /// `format` binds only to what stands just before it.
    fn term(&mut self, tokens: &[Token], depth: usize) -> Value {
        let Some((before, opening, inside)) = last_brackets(tokens) else { return self.atom(tokens) };
        match (before, opening) {
            ([], '(') => self.sum(inside, depth + 1),
            ([], '{') => Value::Table(self.entries(inside, ':', depth)),
            ([template @ .., Token::Mark('.'), Token::Name("format")], '(') => match self.sum(template, depth + 1) {
                Value::Text(template) => {
                    let table = self.entries(inside, '=', depth);
                    Value::Text(filled(&template, |key| table.get(key).cloned()))
                }
                _ => Value::Unknown,
            },
            ([Token::Name(callee)], '(') => {
                let arguments: Vec<_> =
                    parts(inside, ',').into_iter().map(|argument| self.sum(argument, depth + 1)).collect();
                self.call(callee, arguments)
            }
            ([Token::Name(table)], '[') if let [Token::Text { text, .. }] = inside => {
                self.entry(table, text).map_or(Value::Unknown, Value::Text)
            }
            _ => Value::Unknown,
        }
    }

    fn atom(&self, tokens: &[Token]) -> Value {
        let text = |token: &Token| match token {
            Token::Text { text, is_template: false } => Some(text.clone()),
            Token::Text { text, .. } => Some(filled(text, |key| {
                key.split_once('[').and_then(|(table, key)| self.entry(table, key.trim_matches(['"', '\'', ']'])))
            })),
            _ => None,
        };
        match tokens {
            [Token::Name(name)] => self.variables.get(*name).cloned().unwrap_or_else(|| Value::Name((*name).into())),
            _ => tokens.iter().map(text).collect::<Option<String>>().map_or(Value::Unknown, Value::Text),
        }
    }

    fn entry(&self, table: &str, key: &str) -> Option<String> {
        if let Value::Table(table) = self.variables.get(table)? { table.get(key).cloned() } else { None }
    }

    /// Of a dict or a call: `key`, the `separator` and a value, or `**table`.
    fn entries(&mut self, tokens: &[Token], separator: char, depth: usize) -> IndexMap<String, String> {
        let mut entries = IndexMap::new();
        for entry in parts(tokens, ',') {
            let (key, value) = match entry {
                [Token::Name(key), Token::Mark(mark), value @ ..] if *mark == separator => (*key, value),
                [Token::Text { text, .. }, Token::Mark(mark), value @ ..] if *mark == separator => (&**text, value),
                [Token::Mark('*'), Token::Mark('*'), table @ ..] => ("", table),
                _ => continue,
            };
            match self.sum(value, depth + 1) {
                Value::Text(text) => drop(entries.insert(key.into(), text)),
                Value::Table(table) => entries.extend(table),
                _ => {}
            }
        }
        entries
    }

    fn call(&mut self, callee: &str, arguments: Vec<Value>) -> Value {
        match (callee, &arguments[..]) {
            ("parse_kwargs", [Value::Text(text)]) => {
                let mut entries = Vec::<String>::new();
                for line in text.split_inclusive('\n') {
                    match entries.last_mut() {
                        Some(entry) if line.bytes().take_while(|&byte| byte == b' ').count() != 4 => *entry += line,
                        _ => entries.push(line.into()),
                    }
                }
                Value::Table(
                    entries
                        .iter()
                        .filter_map(|entry| Some((entry.split_whitespace().next()?.into(), entry.trim().into())))
                        .collect(),
                )
            }
            ("merge_dicts", _) => Value::Table(
                arguments
                    .into_iter()
                    .filter_map(|table| if let Value::Table(table) = table { Some(table) } else { None })
                    .flatten()
                    .collect(),
            ),
            _ => {
                self.calls.extend(callee.contains("add_docstr").then(|| (callee.into(), arguments)));
                Value::Unknown
            }
        }
    }
}

fn nesting(token: &Token) -> i32 {
    match token {
        Token::Mark('(' | '[' | '{') => 1,
        Token::Mark(')' | ']' | '}') => -1,
        _ => 0,
    }
}

/// Cut at each `mark` that is in no brackets.
fn parts<'a>(tokens: &'a [Token<'a>], mark: char) -> Vec<&'a [Token<'a>]> {
    let mut depth = 0;
    let is_cut = |token: &Token| {
        depth += nesting(token);
        depth == 0 && *token == Token::Mark(mark)
    };
    tokens.split(is_cut).filter(|part| !part.is_empty()).collect()
}

/// If the tokens end in brackets: what stands before them, which they are, and what is in them.
fn last_brackets<'a>(tokens: &'a [Token<'a>]) -> Option<(&'a [Token<'a>], char, &'a [Token<'a>])> {
    let (_, rest) = tokens.split_last().filter(|(last, _)| nesting(last) < 0)?;
    let mut depth = -1;
    let start = rest.iter().rposition(|token| {
        depth += nesting(token);
        depth == 0
    })?;
    let Token::Mark(opening) = rest[start] else { return None };
    Some((&rest[..start], opening, &rest[start + 1..]))
}

/// As Python's `format`, but a placeholder that is not known stays.
fn filled(mut template: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    let mut text = String::new();
    while let Some(at) = template.find(['{', '}']).filter(|_| text.len() < LONGEST) {
        let (brace, rest) = (&template[at..=at], &template[at + 1..]);
        text += &template[..at];
        let known = rest.split_once('}').filter(|_| brace == "{").and_then(|(key, rest)| Some((lookup(key)?, rest)));
        let (value, rest) = known.unwrap_or_else(|| (brace.into(), rest.strip_prefix(brace).unwrap_or(rest)));
        text += &value;
        template = rest;
    }
    text + template
}
