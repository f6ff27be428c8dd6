//! Reads from a source line what it does with a Python value.

use crate::{formats::pattern::is_word_char, model::FailedGuard};

/// The earlier ones pin a value more firmly, and win where a value has several uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Index,
    LoopBound,
    Branch,
    /// It is the whole index for one dimension of a tensor.
    Position,
    /// An operator takes it as one of its options.
    Option,
    Other,
}

/// A longer line is generated code.
const LONGEST_LINE: usize = 1000;

/// Looks at each line that these guards of one variable quote.
pub fn of(guards: &[&FailedGuard]) -> Use {
    let uses = guards.iter().flat_map(|guard| {
        let name = guard.subject.variable.rsplit(|c| !is_word_char(c)).find(|word| !word.is_empty());
        let lines = [guard.used_in.as_deref(), guard.site.as_ref().and_then(|site| site.code.as_deref())];
        lines.into_iter().flatten().filter_map(move |line| Some(in_line(line, name?)))
    });
    uses.min().unwrap_or(Use::Other)
}

fn in_line(line: &str, name: &str) -> Use {
    let places = line.match_indices(name).filter(|_| line.len() <= LONGEST_LINE);
    let sides = places.map(|(at, _)| (&line[..at], &line[at + name.len()..]));
    let whole_words =
        sides.filter(|(before, after)| !before.ends_with(is_word_char) && !after.starts_with(is_word_char));
    whole_words.map(|(before, after)| between(before, after)).min().unwrap_or(Use::Other)
}

fn between(before: &str, after: &str) -> Use {
    // In `state["step"]`, the brackets are part of the variable.
    let before = before.strip_suffix("[\"").or(before.strip_suffix("['")).unwrap_or(before);
    let open = open_brackets(before);
    let is_subscript = |at: &usize| {
        let inside = [&before[*at..], after.split(']').next().unwrap_or_default()];
        before[*at..].starts_with('[')
            && before[..*at].ends_with(|c| is_word_char(c) || c == ']' || c == ')')
            // A slice or a tuple indexes a tensor, which takes a dynamic number.
            && !inside.iter().any(|part| part.contains([':', ',']))
    };
    let is_position = |at: &usize| {
        let own = [before[*at..].rsplit(',').next(), after.split([',', ']']).next()];
        let is_stored_to = after.split_once(']').is_some_and(|(_, rest)| rest.trim_start().starts_with("= "));
        before[*at..].starts_with('[') && is_stored_to && !own.iter().flatten().any(|part| part.contains(':'))
    };
    let is_range = |at: &usize| before[..*at].strip_suffix("range").is_some_and(|rest| !rest.ends_with(is_word_char));
    let in_condition = before.rsplit_once("if ").is_some_and(|(start, condition)| {
        (!start.ends_with(is_word_char) || start.ends_with("el")) && !condition.contains(" else ")
    });
    let argument = open.last().and_then(|at| before[*at..].rsplit(',').next());
    let is_keyword = argument.is_some_and(|argument| argument.contains('=') && !argument.contains("= "));
    match () {
        () if open.last().is_some_and(is_subscript) => Use::Index,
        () if open.last().is_some_and(is_position) => Use::Position,
        () if open.iter().any(is_range) || before.starts_with("while ") => Use::LoopBound,
        () if in_condition => Use::Branch,
        () if is_keyword || open.last().is_some_and(|at| before[..*at].ends_with("dropout")) => Use::Option,
        () => Use::Other,
    }
}

/// Returns where the brackets that are still open at the end of `code` are.
fn open_brackets(code: &str) -> Vec<usize> {
    let mut open = Vec::new();
    for (at, character) in code.char_indices() {
        match character {
            '(' | '[' => open.push(at),
            ')' | ']' => drop(open.pop()),
            _ => {}
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::{Use, in_line};

    #[test]
    fn a_use_is_read_from_the_brackets_and_words_around_the_name() {
        let lines = [
            ("y = self.keys[self.n].add(x)", Use::Index),
            ("y = x[:, : self.n]", Use::Other),
            ("self.keys[:, self.n] = k", Use::Position),
            ("self.keys[:, n : n + 1] = k", Use::Other),
            ("y = torch.arange(self.n, self.n + 1)", Use::Other),
            ("for i in range(min(n, 4)):", Use::LoopBound),
            ("elif state['n'] % 4 == 0:", Use::Branch),
            ("y = a if flag else a * n", Use::Other),
            ("y = f(x, alpha=self.n)", Use::Option),
            ("y.mul_(n).add_(x, alpha=1 - n)", Use::Option),
            ("y = names[0] * n", Use::Other),
        ];
        for (line, expected) in lines {
            assert_eq!(in_line(line, "n"), expected, "{line}");
        }
    }
}
