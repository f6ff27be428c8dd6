//! Why two cache keys differ. Components are compared by their hashes, since their text is full of memory addresses.

use indexmap::IndexMap;

use crate::{api::Answer, formats::json, logs::Side};

#[derive(Default)]
pub struct Key {
    pub hash: String,
    /// Each name leads to the component's hash and its text.
    components: IndexMap<String, (String, String)>,
}

pub struct Change {
    pub name: String,
    /// The values are before and after. One is `None` where its key has no such component.
    pub texts: [Option<String>; 2],
}

impl Key {
    pub fn of((process, record): Side) -> Answer<Self> {
        Ok(Self::parse(&process.read(record)?.payload))
    }

    pub fn if_held((process, record): Side) -> Answer<Option<Self>> {
        Ok(process.read_if_held(record)?.map(|text| Self::parse(&text.payload)))
    }

    fn parse(payload: &str) -> Self {
        let mut key = Self::default();
        let _not_json = json::with_object(payload, |fields| {
            key.hash = fields.get("key").display().unwrap_or_default().into();
            // A component reads `[hash] name: text`.
            for component in fields.get("components").items().into_iter().filter_map(|component| component.text()) {
                let (hash, rest) = component.split_once("] ").unwrap_or_default();
                let (name, text) = rest.split_once(": ").unwrap_or((rest, ""));
                // A name comes twice where two configurations have it.
                let mut name = name.to_owned();
                while key.components.contains_key(&name) {
                    name.push('\'');
                }
                key.components.insert(name, (hash.into(), text.into()));
            }
        });
        key
    }

    pub fn has_components(&self) -> bool {
        !self.components.is_empty()
    }

    pub fn is_backward(&self) -> bool {
        self.components.get("fx_kwargs[is_backward]").is_some_and(|(_, text)| text == "True")
    }

    pub fn changes(&self, after: &Self) -> Vec<Change> {
        let names =
            after.components.keys().chain(self.components.keys().filter(|name| !after.components.contains_key(*name)));
        let change = |name: &String| {
            let sides = [self, after].map(|key| key.components.get(name));
            let [old, new] = sides.map(|component| component.map(|(hash, _)| hash));
            (old != new).then(|| Change {
                name: name.clone(),
                texts: sides.map(|component| component.map(|(_, text)| text.clone())),
            })
        };
        names.filter_map(change).collect()
    }
}

impl Change {
    pub fn title(&self) -> &str {
        if self.name == "gm" { "the graph" } else { &self.name }
    }
}
