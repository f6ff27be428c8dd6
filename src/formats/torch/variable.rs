//! Turns Dynamo's names for values back into the user's: `L['self']._modules['fc']` is `self.fc`.

use crate::formats::pattern::is_word_char;

/// Each opening, with what replaces it. All are closed by `']`.
const LOOKUPS: &[(&str, &str)] = &[
    ("L['", ""),
    ("G['", ""),
    ("._modules['", "."),
    ("._parameters['", "."),
    ("._buffers['", "."),
    (".__dict__['", "."),
];

pub fn user_spelling(source: &str) -> String {
    let mut spelled = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(next) = rest.chars().next() {
        let lookup = LOOKUPS.iter().find_map(|(opening, replacement)| {
            let inside = rest.strip_prefix(opening)?;
            let (name, after) = inside.split_at(inside.find(|c| !is_word_char(c))?);
            let starts_word = !replacement.is_empty() || !spelled.ends_with(is_word_char);
            Some((*replacement, name, after.strip_prefix("']").filter(|_| starts_word)?))
        });
        match lookup {
            Some((_, index, after)) if index.starts_with(|c: char| c.is_ascii_digit()) => {
                spelled.extend(["[", index, "]"]);
                rest = after;
            }
            Some((replacement, name, after)) => {
                spelled.extend([replacement, name]);
                rest = after;
            }
            None => {
                spelled.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    match spelled.strip_prefix("__import_") {
        Some(module) => module.replace("_dot_", "."),
        None => spelled,
    }
}

#[cfg(test)]
mod tests {
    use super::user_spelling;

    #[test]
    fn sources_are_spelled_as_in_python() {
        assert_eq!(user_spelling("L['args'][0]"), "args[0]");
        assert_eq!(
            user_spelling("L['self']._modules['layers']._modules['3']._parameters['bias']"),
            "self.layers[3].bias"
        );
        assert_eq!(user_spelling("G['__import_my_dot_config'].DEBUG"), "my.config.DEBUG");
        assert_eq!(user_spelling("G['MODEL']['a']"), "MODEL['a']");
    }
}
