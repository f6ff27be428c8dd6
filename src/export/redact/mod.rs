//! Replaces what is private in a text. Equal secrets get equal stand-ins, so that they can still be told apart.

mod rules;
mod tracebacks;

pub use tracebacks::Tracebacks;

use std::{collections::BTreeMap, net::Ipv4Addr, ops::Range};

use indexmap::IndexMap;
use itertools::Itertools;
use memchr::{memchr, memrchr};
use regex::{Regex, RegexBuilder};

use crate::{
    api::{Cell, Privacy, Table},
    formats::{
        json::{self, Json},
        pattern::is_word_char,
    },
    logs::Logs,
    model::nccl::Fact,
};
use rules::Kind;

pub const LEFT_OUT: &str = "...";
/// As a name these say nothing of anyone, and as words they are all over a log.
const COMMONPLACE: &[&str] = &[
    "user", "root", "home", "admin", "ubuntu", "runner", "app", "dev", "test", "tmp", "data", "shared", "python",
    "torch", "pytorch", "conda", "model", "models", "train", "node", "host", "rank", "local", "cuda", "cpu", "gpu",
    "name", "true", "false", "null", "none", "self", "default",
];
/// JSON inside JSON is read this deep. Deeper, it is only text.
const DEEPEST: usize = 4;

struct StandIn {
    text: String,
    uses: u64,
}

pub struct Redactor {
    pub privacy: Privacy,
    stand_ins: IndexMap<String, (Kind, StandIn)>,
    issued: IndexMap<Kind, u32>,
    /// How many addresses each network has shown.
    networks: IndexMap<[u8; 3], u8>,
    /// These are replaced wherever they stand.
    names: IndexMap<String, Kind>,
    names_pattern: Option<Regex>,
}

impl Redactor {
    /// Knows the names that the model does.
    pub fn new(logs: &Logs, privacy: Privacy) -> Self {
        let (stand_ins, issued, networks, names, names_pattern) = Default::default();
        let mut redactor = Self { privacy, stand_ins, issued, networks, names, names_pattern };
        for job in logs.runs.iter().filter_map(|run| run.job.as_ref()) {
            job.hosts().into_iter().for_each(|host| redactor.know(Kind::Host, host));
            for (_, (name, value)) in
                job.facts(|fact| if let Fact::Setting { name, value } = fact { Some((name, value)) } else { None })
            {
                if rules::is_private_setting(name, value) {
                    redactor.know(Kind::Value, value);
                }
            }
        }
        let files = logs.traces.iter().flat_map(|trace| trace.file_names.values().map(|name| &**name));
        redactor.learn(&files.chain(logs.inputs.iter().map(|input| &*input.name)).unique().join("\n"));
        redactor
    }

    /// Notes the names in a text. All that will leave must pass here first, since a name may stand bare before it stands in a path.
    pub fn learn(&mut self, text: &str) {
        if self.privacy.redacts {
            for (rule, range) in rules::find(text, |rule| rule.spreads) {
                // In JSON, a letter after a backslash is no part of a name.
                if !text[..range.start].ends_with('\\') || rule.kind == Kind::User {
                    self.know(rule.kind, &text[range]);
                }
            }
        }
    }

    pub fn learn_pair(&mut self, name: &str, value: &str) {
        if name.chars().all(is_word_char)
            && (is_variable(name) && rules::is_private_setting(name, value) || rules::names_a_secret(name))
        {
            self.know(Kind::Value, value);
        }
    }

    fn know(&mut self, kind: Kind, name: &str) {
        let is_distinct =
            name.len() > 2 && !COMMONPLACE.contains(&&*name.to_lowercase()) && name.parse::<f64>().is_err();
        if is_distinct && !self.names.contains_key(name) {
            self.names.insert(name.into(), kind);
            self.names_pattern = None;
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        self.nested(text, 0)
    }

    /// As [`Redactor::text`], and a script still runs: it no longer sets a variable to what is only a stand-in.
    pub fn code(&mut self, text: &str) -> String {
        let redacted = self.text(text);
        let sets_a_stand_in = |line: &str| line.starts_with("os.environ[") && !text.contains(line);
        redacted.split_inclusive('\n').flat_map(|line| [if sets_a_stand_in(line) { "# " } else { "" }, line]).collect()
    }

    /// For a text whose lines come one by one, with a state of its own.
    pub fn lines(&mut self, text: &str, tracebacks: &mut Tracebacks) -> String {
        match self.privacy.keeps_source {
            true => self.plain(text),
            false => self.plain(&tracebacks.without_source(text)),
        }
    }

    /// JSON stays valid: its strings are decoded, so that the rules see their real text.
    fn nested(&mut self, text: &str, depth: usize) -> String {
        if !self.privacy.redacts && self.privacy.keeps_source {
            return text.into();
        } else if depth > DEEPEST || !(json::is_object(text) || text.starts_with('[') && json::array(text).is_some()) {
            return self.lines(text, &mut Tracebacks::default());
        }
        let (mut out, mut rest) = (String::new(), text);
        while let Some(start) = memchr(b'\\', rest.as_bytes()).and_then(|at| memrchr(b'"', &rest.as_bytes()[..at])) {
            let (before, quoted) = (&rest[..start], json::first_token(&rest[start..]));
            let key =
                before.trim_end().strip_suffix("\":").and_then(|before| before.rsplit('"').next()).unwrap_or_default();
            let value = Json::of_valid(quoted).text().unwrap_or_default();
            let redacted = match key {
                "loc" if !self.privacy.keeps_source => LEFT_OUT.into(),
                _ if self.privacy.redacts && (is_variable(key) || rules::names_a_secret(key)) => {
                    self.stand_in(Kind::Value, &value)
                }
                _ => self.nested(&value, depth + 1),
            };
            out += &self.plain(before);
            out += &if redacted == value { quoted.into() } else { serde_json::Value::from(redacted).to_string() };
            rest = &rest[start + quoted.len()..];
        }
        out + &self.plain(rest)
    }

    fn plain(&mut self, text: &str) -> String {
        let privacy = self.privacy;
        let ruled =
            rules::find(text, |rule| if rule.kind == Kind::Source { !privacy.keeps_source } else { privacy.redacts });
        let (whole, parts): (Vec<_>, Vec<_>) =
            ruled.into_iter().map(|(rule, range)| (rule.kind, range)).partition(|(kind, _)| *kind != Kind::Host);
        // A known host comes before a guess, which may have taken the word that is glued in front of it.
        let mut chosen = BTreeMap::<usize, (usize, Kind)>::new();
        for (kind, range) in whole.into_iter().chain(self.known_names(text)).chain(parts) {
            if chosen.range(..range.end).next_back().is_none_or(|(_, (end, _))| *end <= range.start) {
                chosen.insert(range.start, (range.end, kind));
            }
        }
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for (start, (end, kind)) in chosen {
            out.extend([&text[copied..start], &self.stand_in(kind, &text[start..end])]);
            copied = end;
        }
        out + &text[copied..]
    }

    fn known_names(&mut self, text: &str) -> Vec<(Kind, Range<usize>)> {
        if !self.privacy.redacts || self.names.is_empty() {
            return Vec::new();
        }
        let pattern = self.names_pattern.get_or_insert_with(|| {
            let longest_first = self.names.keys().sorted_by_key(|name| std::cmp::Reverse(name.len()));
            let built = RegexBuilder::new(&longest_first.map(|name| regex::escape(name)).join("|"))
                .size_limit(usize::MAX)
                .build();
            built.expect("escaped text is a valid pattern, and its size is not limited")
        });
        let names = pattern.find_iter(text).filter_map(|found| {
            let (before, after, kind) =
                (&text[..found.start()], &text[found.end()..], *self.names.get(found.as_str())?);
            let starts_record = kind == Kind::Host
                && after.strip_prefix(':').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()));
            // A user called max must not take `torch.max` or `max_autotune` along. Longer names are no words of a program.
            let is_short = found.len() < 5 && !found.as_str().contains(|c: char| c.is_ascii_digit());
            let joins = |c: char| if is_short { is_word_char(c) } else { c.is_alphanumeric() };
            let starts_word = !before.ends_with(joins) || before.ends_with("\\n") || before.ends_with("\\t");
            let is_code = is_short && (before.ends_with('.') || after.starts_with(['(', '=']));
            (starts_record || starts_word && !after.starts_with(joins) && !is_code).then(|| (kind, found.range()))
        });
        names.collect()
    }

    fn stand_in(&mut self, kind: Kind, secret: &str) -> String {
        if kind == Kind::Source {
            return LEFT_OUT.into();
        }
        if !self.stand_ins.contains_key(secret) {
            let text = self.coin(kind, secret);
            self.stand_ins.insert(secret.into(), (kind, StandIn { text, uses: 0 }));
        }
        let (_, stand_in) = &mut self.stand_ins[secret];
        stand_in.uses += 1;
        stand_in.text.clone()
    }

    fn coin(&mut self, kind: Kind, secret: &str) -> String {
        // Addresses of one network stay in one, within a range that is reserved and never routed.
        if let Ok([a, b, c, _]) = secret.parse().map(|address: Ipv4Addr| address.octets()) {
            let network = self.networks.entry([a, b, c]);
            let (index, count) = (network.index(), network.or_default());
            *count = count.wrapping_add(1);
            return format!("240.{}.{}.{count}", index / 256, index % 256);
        }
        let number = self.issued.entry(kind).and_modify(|number| *number += 1).or_insert(1);
        format!("{}{number}", kind.title())
    }

    /// For the sender's eyes only.
    pub fn replacements(&self) -> Table {
        let rows = self.stand_ins.iter().map(|(secret, (_, stand_in))| {
            [Cell::code(secret), Cell::code(&stand_in.text), Cell::count(stand_in.uses)]
        });
        Table::new("replacements", &["In your logs", "Replaced by", "Times"], rows).or_say("Nothing was replaced.")
    }
}

fn is_variable(name: &str) -> bool {
    name.contains('_') && !name.contains(char::is_lowercase)
}
