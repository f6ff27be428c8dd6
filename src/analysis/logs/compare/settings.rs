//! What a run was set up with: versions, configuration, environment, and for NCCL its transports and topology.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use strum::Display;

use crate::{
    analysis::{
        logs::noise::without_accidents,
        network::{differences::property, topology::Topology},
    },
    api::{Answer, units},
    formats::{artifacts::ArtifactKind, json, pattern::captures},
    logs::{Process, Run},
    model::{
        CacheResult, Compile, RecordId, Trace,
        nccl::{Fact, Job},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Group {
    Version,
    Transport,
    Topology,
    Environment,
    Configuration,
}

/// The part of a log that states a setting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Banner,
    Metrics,
    Script,
    Nccl,
}

type Key = (Group, String);

#[derive(Default)]
pub struct Settings {
    /// Where the ranks of a job have several values, they are listed.
    values: BTreeMap<Key, (Source, BTreeSet<String>)>,
    /// A setting that one of these would have stated, and did not, is not set.
    told: BTreeSet<(Source, Group)>,
    /// The log may say more of these, in a record that its digest lacks.
    not_held: BTreeSet<Group>,
}

pub struct Setting {
    pub group: Group,
    pub name: String,
    /// The values are before and after. One is `None` where its run's log has no such setting.
    pub values: [Option<String>; 2],
}

impl Settings {
    pub fn of(run: &Run, process: Option<Process>) -> Answer<Self> {
        let mut settings = Self::default();
        process.into_iter().try_for_each(|process| settings.add_process(process))?;
        run.job.iter().for_each(|job| settings.add_job(job));
        Ok(settings)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Group, &str, String)> {
        self.values.iter().map(|((group, name), (_, values))| (*group, &**name, values.iter().join(", ")))
    }

    fn value(&self, key: &Key) -> Option<String> {
        self.values.get(key).map(|(_, values)| values.iter().join(", "))
    }

    fn add(&mut self, source: Source, group: Group, name: impl ToString, value: impl ToString) {
        self.told.insert((source, group));
        let (_, values) = self.values.entry((group, name.to_string())).or_insert((source, BTreeSet::new()));
        values.insert(value.to_string());
    }

    /// The records that tell of a process: the metrics of its first compile that made a graph, and its first script.
    fn records(trace: &Trace) -> [Option<RecordId>; 2] {
        let forwards = trace.compiles.iter().filter_map(|compile| compile.forward());
        // A cache hit logs the script of the run that filled the cache, with that run's environment.
        let is_fresh = |compile: &Compile| compile.cache_lookups.iter().all(|own| own.result != CacheResult::Hit);
        let mut scripts = trace.records.iter().positions(|record| ArtifactKind::ReproScript.matches(record));
        let script = scripts.find(|&script| trace.compile_of(script).is_none_or(is_fresh));
        [forwards.find_or_first(|metrics| metrics.graph_ops > Some(0)).map(|metrics| metrics.record), script]
    }

    fn add_process(&mut self, process: Process) -> Answer<()> {
        if let Some(version) = &process.trace.torch_version {
            self.add(Source::Banner, Group::Version, "pytorch_version", version);
        }
        let [metrics, script] = Self::records(process.trace).map(|record| record.map(|id| process.read_if_held(id)));
        match metrics.transpose()? {
            Some(Some(text)) => text.metadata(|fields| self.add_metrics(fields)),
            Some(None) => self.not_held.extend([Group::Version, Group::Configuration]),
            None => {}
        }
        match script.transpose()? {
            Some(Some(text)) => self.add_script(&text.payload),
            Some(None) => self.not_held.extend([Group::Environment]),
            None => {}
        }
        Ok(())
    }

    fn add_metrics(&mut self, fields: &json::Fields) {
        let texts = fields.iter().filter_map(|(key, value)| Some((key, value.display()?)));
        for (key, text) in texts.filter(|(_, text)| !text.is_empty()) {
            if key.ends_with("_version") && key != "log_format_version" {
                self.add(Source::Metrics, Group::Version, key, text);
            } else if let Some(module) = key.strip_suffix("_config") {
                let _not_json = json::with_object(&text, |config| {
                    for (name, value) in config.iter() {
                        self.add(Source::Metrics, Group::Configuration, format!("{module}.{name}"), unordered(value));
                    }
                });
            }
        }
    }

    fn add_script(&mut self, script: &str) {
        for [name, value] in script.lines().filter_map(|line| captures(line, "os.environ['{}'] = {}")) {
            self.told.insert((Source::Script, Group::Environment));
            // Any two runs differ in their trace's folder, and in what Inductor notes for itself.
            if name != "TORCH_TRACE" && !name.starts_with('_') {
                self.add(Source::Script, Group::Environment, name, value.trim_matches(['\'', '"']));
            }
        }
    }

    fn add_job(&mut self, job: &Job) {
        self.told.insert((Source::Nccl, Group::Environment));
        for entry in job.entries.iter().filter(|entry| !entry.torn) {
            let group = match &entry.fact {
                Fact::System { .. } => Group::Version,
                Fact::Setting { .. } => Group::Environment,
                _ => Group::Transport,
            };
            property(&entry.fact).into_iter().for_each(|(name, value)| self.add(Source::Nccl, group, name, value));
            if let Fact::Connection(link) = &entry.fact {
                self.add(Source::Nccl, group, "Links", link.medium().title());
            }
        }
        if !job.hosts().is_empty() {
            self.add(Source::Nccl, Group::Topology, "Hosts", job.hosts().len());
        }
        for (count, size) in job.communicators.iter().map(|group| group.size).dedup_with_count() {
            self.add(
                Source::Nccl,
                Group::Topology,
                "Communicators",
                format!("{count} of {}", units::plural(size, "rank")),
            );
        }
        if !job.communicators.is_empty() {
            let topology = Topology::of(job, 0);
            topology.rings.iter().for_each(|(channel, ring)| {
                self.add(Source::Nccl, Group::Topology, format!("Ring {channel:02}"), ring.order.iter().join(" "))
            });
            for (channel, tree) in &topology.trees {
                let families = tree.children.iter().filter(|(_, children)| !children.is_empty());
                self.add(
                    Source::Nccl,
                    Group::Topology,
                    format!("Tree {channel:02}"),
                    families.map(|(rank, children)| format!("{rank}→{}", children.iter().join("/"))).join(" "),
                );
            }
        }
    }
}

/// Python's sets are logged as lists, in an order that differs between processes.
fn unordered(value: json::Json) -> String {
    let items = value
        .items()
        .into_iter()
        .map(|item| item.text())
        .collect::<Option<BTreeSet<_>>>()
        .filter(|items| !items.is_empty());
    items.map_or_else(
        || value.display().unwrap_or("None".into()).into(),
        |items| format!("[{}]", items.iter().join(", ")),
    )
}

pub struct Differences {
    pub changed: Vec<Setting>,
    /// These groups could not be compared in full, since a digest lacks their records.
    pub not_held: BTreeSet<Group>,
}

/// A setting that one log would not have stated is unknown, and not different.
pub fn differences(runs: [&Run; 2], processes: [Option<Process>; 2]) -> Answer<Differences> {
    let sides = [Settings::of(runs[0], processes[0])?, Settings::of(runs[1], processes[1])?];
    let is_known = |key: &Key, source: Source| {
        sides.iter().all(|side| side.values.contains_key(key) || side.told.contains(&(source, key.0)))
    };
    let stated = sides[0].values.iter().merge_by(&sides[1].values, |a, b| a.0 <= b.0);
    let keys = stated.filter(|(key, (source, _))| is_known(key, *source)).map(|(key, _)| key).dedup();
    let settings = keys.map(|key| Setting {
        group: key.0,
        name: key.1.clone(),
        values: sides.each_ref().map(|side| side.value(key)),
    });
    // A cache folder under /tmp matters, though such a path is noise elsewhere.
    let lasting = |setting: &Setting, side: usize| {
        setting.values[side]
            .as_ref()
            .map(|value| if setting.group == Group::Environment { value.clone() } else { without_accidents(value) })
    };
    Ok(Differences {
        changed: settings.filter(|setting| lasting(setting, 0) != lasting(setting, 1)).collect(),
        not_held: &sides[0].not_held | &sides[1].not_held,
    })
}
