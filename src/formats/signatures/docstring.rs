//! The arguments and the return type in a docstring of Google's style.

use crate::{
    formats::pattern::is_word_char,
    model::signature::{Argument, Signature},
};

const HEADINGS: [&str; 4] = ["args", "arguments", "keyword args", "keyword arguments"];

pub fn signature(module: &str, name: &str, docstring: &str) -> Signature {
    let mut signature = Signature {
        module: module.into(),
        func_name: name.into(),
        ret_type: return_type(docstring),
        ..Signature::default()
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = docstring.lines().filter(|line| !line.trim().is_empty()).peekable();
    while let Some(heading) = lines.next() {
        let Some(section) =
            heading.trim().strip_suffix(':').filter(|section| HEADINGS.contains(&&*section.to_lowercase()))
        else {
            continue;
        };
        // The first line of a section sets the indent of its entries, and deeper lines continue one.
        while let Some(first) = lines.next_if(|line| indent(line) > indent(heading)) {
            let mut text = first.trim().to_owned();
            while let Some(more) = lines.next_if(|line| indent(line) > indent(first)) {
                text.extend([" ", more.trim()]);
            }
            let Some((names, description)) = entry(&text) else { continue };
            for name in names {
                signature
                    .signature
                    .entry(name)
                    .or_insert_with(|| Argument { description: description.into(), section: section.into() });
            }
        }
    }
    signature
}

/// Names with commas between them, then a type in brackets, a colon or a dash, and the description.
fn entry(text: &str) -> Option<(Vec<String>, &str)> {
    let (names, rest) = text.split_at(text.find(|c| !is_word_char(c) && !"\\*, ".contains(c))?);
    let names: Vec<_> = names.split(',').map(|name| name.trim().replace('\\', "")).collect();
    let description = match rest.chars().next()? {
        '(' => rest.split_once("):").or_else(|| rest.split_once(')')).map_or("", |(_, description)| description),
        ':' => &rest[1..],
        _ => rest.strip_prefix("- ")?,
    };
    let is_name = |name: &String| !name.contains(' ') && name.contains(is_word_char);
    names.iter().all(is_name).then(|| (names, description.trim_start_matches([' ', ':', '-'])))
}

/// What follows the arrow after the opening `name(...)`.
fn return_type(docstring: &str) -> Option<String> {
    let (name, rest) = docstring.trim_start().split_once('(')?;
    name.chars().all(|c| is_word_char(c) || c == '.').then_some(())?;
    let opening = rest.lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n");
    let stated = opening.split_once("->")?.1.trim_start().lines().next()?.split('#').next()?;
    Some(stated.trim().trim_end_matches(':').into())
}
