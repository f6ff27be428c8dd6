//! What a secret looks like. `docs/sharing.md` says the same for users, with what these rules cannot see.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    ops::Range,
    sync::OnceLock,
};

use regex::{Regex, RegexSet};

use crate::formats::pattern::{contains_any, is_word_char};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Source,
    Token,
    Value,
    User,
    Host,
    Address,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Token => "token",
            Self::Value => "value",
            Self::User => "person",
            Self::Host => "host",
            Self::Address => "address",
        }
    }
}

/// A match with what stands around it. `name` is the variable's, for a rule that has one.
pub struct Found<'a> {
    pub before: &'a str,
    pub name: &'a str,
    pub secret: &'a str,
    pub after: &'a str,
}

pub struct Rule {
    pub kind: Kind,
    /// Its last group is the secret. Of two groups, the first is a name.
    pattern: &'static str,
    confirms: fn(&Found) -> bool,
    /// What it finds is a name, and is also replaced where nothing marks it as one.
    pub spreads: bool,
}

const fn rule(kind: Kind, pattern: &'static str, confirms: fn(&Found) -> bool) -> Rule {
    Rule { kind, pattern, confirms, spreads: false }
}

const fn name(kind: Kind, pattern: &'static str, confirms: fn(&Found) -> bool) -> Rule {
    Rule { kind, pattern, confirms, spreads: true }
}

/// Where two matches overlap, the earlier rule has it.
const RULES: &[Rule] = &[
    rule(Kind::Source, r#""loc": ?"([^"\\]+)""#, always),
    rule(Kind::Source, r"File[: ][^\n]*? code: ([^\n]+)", always),
    rule(Kind::Source, r"(?:  # |Caused by: )([^\n]+)  # [^ \n#]+:[0-9]+ in ", always),
    rule(Kind::Source, r", line [0-9]+, in [^\n\\]*\\+n +((?:[^\n\\]|\\[^n\n])+)", always),
    rule(Kind::Value, r#"environ\[['"]([A-Za-z0-9_]+)['"]\] ?= ?['"]([^'"\n]+)"#, is_private_value),
    name(Kind::Value, r"([NR]CCL_[A-Z0-9_]+) set (?:by environment )?to ([^\r\n]*[^\r\n. ])", is_private_value),
    rule(Kind::Value, r#"([A-Z][A-Z0-9]*_[A-Z0-9_]+|PATH|HOME|PWD)=['"]([^'"\n]+)['"]"#, is_private_assignment),
    rule(
        Kind::Value,
        r#"([A-Z][A-Z0-9]*_[A-Z0-9_]+|PATH|HOME|PWD)=([^ \t\r\n;)'"`\\]*[^ \t\r\n;)'"`\\,.])"#,
        is_private_assignment,
    ),
    rule(Kind::Value, r#"['"]([A-Z][A-Z0-9]*_[A-Z0-9_]+|PATH|HOME|PWD)['"]: ?['"]([^'"\n\\]+)['"]"#, is_private_value),
    rule(Kind::Token, r#"([A-Za-z_-]{3,40})['"]? ?[=:] ?['"]([^'"\n\\]{4,})['"]"#, |found| names_a_secret(found.name)),
    rule(Kind::Token, r"([A-Za-z_-]{3,40})(?:=|: | )([A-Za-z0-9+/_.~%!@#$*-]{8,})", |found| {
        names_a_secret(found.name) && has(found.secret, char::is_ascii_digit) && !found.after.starts_with(['(', '['])
    }),
    rule(
        Kind::Token,
        r"((?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abps]-|AKIA|ASIA|AIza|eyJ)[A-Za-z0-9_.-]{12,})",
        |found| stands_alone(found) && has(&found.secret[3..], |c| c.is_ascii_digit() || c.is_ascii_uppercase()),
    ),
    rule(Kind::Token, r"://([^ \t\n/@'\x22\\]+)@", always),
    name(
        Kind::User,
        r#"(?:/(?:homes?[0-9]*|[Uu]sers)/|torchinductor_|pytest-of-)([^ \t\r\n/\\'"`:,;()<>\[\]{}$]+)"#,
        // One of Inductor's settings is `torchinductor_worker_logpath`.
        |found| found.secret != "worker_logpath",
    ),
    name(Kind::User, r#"\\Users\\+([^\\/"'\n]+)\\"#, always),
    name(
        Kind::User,
        r#"(?-u:\b)(?:USER|LOGNAME|USERNAME|user_?name)['"]?(?:=|: ?)['"]?([A-Za-z][A-Za-z0-9_.-]*)"#,
        |found| found.secret != "null",
    ),
    rule(Kind::Address, r"([A-Za-z0-9_.+-]+@(?:[A-Za-z0-9-]+\.)+[a-z]{2,12})", |found| {
        has_a_domain_ending(found.secret, true)
    }),
    rule(Kind::Address, r"([0-9]{1,3}(?:\.[0-9]{1,3}){3})", is_private_ipv4),
    rule(Kind::Address, r"((?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4})", is_hardware_or_ipv6),
    name(Kind::Host, r"[a-z0-9]://(?:[^ \t\n/@'\x22\\]+@)?([A-Za-z][A-Za-z0-9_.-]*[A-Za-z0-9])", |found| {
        !is_public(found.secret)
    }),
    name(
        Kind::Host,
        r"((?:[A-Za-z0-9-]+\.)+(?:com|net|org|edu|gov|io|internal|local|corp|lan|cloud|cluster|localdomain))(?-u:\b)",
        |found| {
            has_a_domain_ending(found.secret, false)
                && !is_public(found.secret)
                && stands_alone(found)
                && !found.after.starts_with('(')
        },
    ),
    name(
        Kind::Host,
        r#"(?:[Hh]ost_?name|HOSTNAME|master_addr|node_?name)['"]? *[=:] *['"]?([A-Za-z][A-Za-z0-9_.-]*)"#,
        |found| !matches!(found.secret, "null" | "None" | "localhost") && !found.after.starts_with(['(', '[']),
    ),
    name(Kind::Host, r"(ip(?:-[0-9]{1,3}){4})", stands_alone),
    rule(Kind::Host, r"([A-Za-z0-9_.-]+):[0-9]+:[0-9]+ \[[0-9]+\] ", always),
    rule(Kind::Token, r"([0-9a-fA-F]{32,})", |found| {
        stands_alone(found)
            && has(found.secret, char::is_ascii_alphabetic)
            && !found.before.ends_with("\"has_payload\": \"")
    }),
    rule(Kind::Token, r"([A-Za-z0-9+/]{20,})", |found| looks_random(found.secret)),
];

struct Compiled {
    any: RegexSet,
    each: Vec<Regex>,
}

fn compiled() -> Compiled {
    let patterns = || RULES.iter().map(|rule| rule.pattern);
    let each = patterns().map(|pattern| Regex::new(pattern).expect("the tests compile every rule")).collect();
    Compiled { any: RegexSet::new(patterns()).expect("the tests compile every rule"), each }
}

/// The secrets in `text` that the `wanted` rules find, in the rules' order.
pub fn find(text: &str, wanted: impl Fn(&Rule) -> bool) -> Vec<(&'static Rule, Range<usize>)> {
    // A `LazyLock` would hold a pointer to the regex compiler, which would then be part of the first download.
    static COMPILED: OnceLock<Compiled> = OnceLock::new();
    let (Compiled { any, each }, mut secrets) = (COMPILED.get_or_init(compiled), Vec::new());
    for index in any.matches(text).into_iter().filter(|&index| wanted(&RULES[index])) {
        let (rule, mut from) = (&RULES[index], 0);
        while let Some(groups) = each[index].captures_at(text, from) {
            let Some(secret) = groups.iter().flatten().last() else { break };
            let name = groups.get(1).filter(|_| groups.len() > 2).map_or("", |name| name.as_str());
            let found =
                Found { before: &text[..secret.start()], name, secret: secret.as_str(), after: &text[secret.end()..] };
            let is_secret = (rule.confirms)(&found);
            secrets.extend(is_secret.then(|| (rule, secret.range())));
            // What was taken for a value may itself be the next name.
            from = if is_secret || name.is_empty() { secret.end() } else { secret.start() };
        }
    }
    secrets
}

fn always(_: &Found) -> bool {
    true
}

fn has(text: &str, test: impl Fn(&char) -> bool) -> bool {
    text.chars().any(|character| test(&character))
}

fn stands_alone(found: &Found) -> bool {
    // In a Python `repr`, a line break is a backslash and a letter.
    let starts_word =
        !found.before.ends_with(is_word_char) || found.before.ends_with("\\n") || found.before.ends_with("\\t");
    starts_word && !found.after.starts_with(is_word_char)
}

pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    [
        "password",
        "passwd",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "credential",
        "credentials",
        "bearer",
        "signature",
    ]
    .iter()
    .any(|ending| name.ends_with(ending))
}

/// Switches, small numbers and the libraries' own keywords stay, since the findings rest on them.
pub fn is_private_setting(name: &str, value: &str) -> bool {
    const KEYWORDS: &[&str] =
        &["TORCH_LOGS", "CCL_DEBUG", "CCL_DEBUG_SUBSYS", "CCL_ALGO", "CCL_PROTO", "CCL_NET", "_LEVEL", "_PRECISION"];
    let is_a_library_s = contains_any(name, &["CCL_", "TORCH", "CUDA", "BLOCK"]);
    let is_number = value.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
        && (value.len() < 5 || is_a_library_s);
    let is_switch = matches!(&*value.to_ascii_lowercase(), "true" | "false" | "none" | "on" | "off");
    let is_keyword = KEYWORDS.iter().any(|ending| name.ends_with(ending))
        && value.chars().all(|c| is_word_char(c) || ",^+ ".contains(c));
    names_a_secret(name) && !is_switch || !(is_number || is_switch || is_keyword)
}

fn is_private_value(found: &Found) -> bool {
    is_private_setting(found.name, found.secret)
}

/// Triton's constants look like variables, and tlview's own advice names some.
fn is_private_assignment(found: &Found) -> bool {
    is_private_value(found)
        && !found.secret.starts_with("tl.")
        && !found.secret.starts_with(['<', '…'])
        && found.secret != "/some/folder"
}

fn is_private_ipv4(found: &Found) -> bool {
    let is_version = found.before.ends_with("==")
        || found.before.ends_with('.')
        || found.before.trim_end_matches([' ', ':', '"']).ends_with("ersion");
    // Docker's bridge has the same address everywhere.
    let is_telling = |address: Ipv4Addr| {
        !address.is_loopback() && !address.is_unspecified() && address != Ipv4Addr::new(172, 17, 0, 1)
    };
    found.secret.parse().is_ok_and(is_telling) && stands_alone(found) && !is_version
}

fn is_hardware_or_ipv6(found: &Found) -> bool {
    let groups = || found.secret.split(':').filter(|group| !group.is_empty());
    let is_all = |count: usize, len: usize| groups().count() == count && groups().all(|group| group.len() == len);
    // A slice such as `x[1::2]` and a name such as `a::b` are valid addresses too.
    let is_ipv6 = found.secret.parse::<Ipv6Addr>().is_ok()
        && groups().count() > 1
        && groups().any(|group| group.len() == 4)
        && has(found.secret, char::is_ascii_digit);
    let is_slice =
        found.after.starts_with([']', ',']) && !has(found.secret, char::is_ascii_alphabetic) && groups().count() < 3;
    (is_ipv6 && !is_slice || is_all(6, 2) || is_all(4, 4)) && !found.after.starts_with(is_word_char)
}

/// `self.encoder.net` and `x@self.weight` are code.
fn has_a_domain_ending(name: &str, is_mail: bool) -> bool {
    let host = name.rsplit('@').next().unwrap_or(name);
    let is_code = ["self.", "torch.", "mod.", "model."].iter().any(|start| host.starts_with(start));
    let is_certain = [".com", ".edu", ".gov", ".org", ".localdomain"].iter().any(|ending| host.ends_with(ending));
    !is_code && (is_certain || is_mail || host.matches('.').count() > 1)
}

fn is_public(host: &str) -> bool {
    const PUBLIC: &[&str] = &[
        "pytorch.org",
        "github.com",
        "meta-pytorch.github.io",
        "nvidia.com",
        "amd.com",
        "python.org",
        "docs.google.com",
        "localhost",
    ];
    PUBLIC.iter().any(|public| host.strip_suffix(public).is_some_and(|rest| matches!(rest, "" | "www." | "docs.")))
}

/// Names change between capitals, small letters and digits once in a word. Random text does so far more often.
fn looks_random(text: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_lowercase());
    let changes =
        text.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1]) && !pair.contains(&b'/')).count();
    let small_runs =
        text.split(|c: char| !c.is_ascii_lowercase()).filter(|run| run.len() > 3).map(str::len).sum::<usize>();
    has(text, char::is_ascii_uppercase)
        && has(text, char::is_ascii_lowercase)
        && changes * 4 >= text.len()
        && small_runs * 3 < text.len()
}
