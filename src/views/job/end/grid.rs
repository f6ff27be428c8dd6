//! Draws a job's ranks as cells, a row for each host.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::job::end::{Part, Sign},
    api::{Figure, Ink, Mark, Picture, Route, Tone, units},
    order::Ordered,
};

/// Up to so many ranks, each cell has room for words.
const FEW_RANKS: usize = 32;
const ROW: f32 = 26.0;
const HOST_WIDTH: f32 = 130.0;
const HOST_CHARS: usize = 16;
const GAP: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Cause,
    Failed,
    Victim,
    Stopped,
    Finished,
    Unknown,
}

impl Fate {
    /// Its words, its colours, and a symbol that says the same without them.
    fn looks(self) -> (&'static str, Ink, Tone, char) {
        match self {
            Self::Cause => ("first cause", Ink::Error, Tone::Error, '✕'),
            Self::Failed => ("also failed", Ink::Error, Tone::Error, '+'),
            Self::Victim => ("victim", Ink::Warning, Tone::Warning, '!'),
            Self::Stopped => ("stopped", Ink::Frame, Tone::Plain, '■'),
            Self::Finished => ("ended well", Ink::Good, Tone::Good, '✓'),
            Self::Unknown => ("not in the log", Ink::Unknown, Tone::Muted, '?'),
        }
    }

    pub fn title(self) -> &'static str {
        self.looks().0
    }

    pub fn tone(self) -> Tone {
        self.looks().2
    }
}

pub struct Worker<'a> {
    pub rank: u32,
    pub host: Option<&'a str>,
    pub pid: Option<u64>,
    pub fate: Fate,
    /// What says most of its end.
    pub sign: Option<&'a Sign<'a>>,
}

impl Worker<'_> {
    fn in_a_word(&self) -> String {
        match self.sign {
            Some(sign) if sign.part == Part::Waited => "timed out".into(),
            Some(sign) if sign.part == Part::PeerGone => "lost its peer".into(),
            Some(sign) if sign.part < Part::Terminated => sign.words().split(": ").next().unwrap_or_default().into(),
            _ => self.fate.title().into(),
        }
    }
}

/// `select` leads to a rank's last lines.
pub fn picture(workers: &[Worker], select: impl Fn(u32) -> Route) -> Picture {
    let has_words = workers.len() <= FEW_RANKS;
    let (width, per_row) = if has_words { (190.0, 4) } else { (58.0, 8) };
    let mut by_host = IndexMap::<_, Vec<_>>::new();
    workers.iter().for_each(|worker| by_host.entry(worker.host).or_default().push(worker));
    // The hosts at fault come first, so that they are in sight among thousands.
    by_host.sort_by_cached_key(|_, workers| workers.iter().all(|worker| worker.fate > Fate::Failed));
    let rows =
        by_host.iter().flat_map(|(host, workers)| workers.chunks(per_row).map(move |row| (host, row))).collect_vec();
    let column_width = HOST_WIDTH + width * per_row.min(workers.len()) as f32 + 4.0 * GAP;
    // The whole is about twice as wide as it is high.
    let columns = (2.0 * rows.len() as f32 * ROW / column_width).sqrt().round().max(1.0) as usize;
    let per_column = rows.len().div_ceil(columns).max(1);

    let label = |at, text, centred| Mark {
        figure: Figure::Text { at, text, centred },
        ink: Ink::Text,
        title: None,
        target: None,
    };
    let mut marks = Vec::new();
    for (index, (host, row)) in rows.iter().enumerate() {
        let left = (index / per_column) as f32 * column_width;
        let top = (index % per_column) as f32 * ROW;
        let middle = top + (ROW - GAP) / 2.0;
        marks.push(label([left, middle], units::shortened(host.unwrap_or("host unknown"), HOST_CHARS), false));
        for (place, worker) in row.iter().enumerate() {
            let left = left + HOST_WIDTH + place as f32 * width;
            let (title, ink, _, symbol) = worker.fate.looks();
            let words = worker.sign.map(|sign| format!(". {}", units::shortened(&sign.words(), 160)));
            marks.push(Mark {
                figure: Figure::Rect { at: [left, top], size: [width - GAP, ROW - GAP] },
                ink,
                title: Some(format!("Rank {}: {title}{}", worker.rank, words.unwrap_or_default())),
                target: Some(select(worker.rank).into()),
            });
            let words =
                if has_words { format!(" {}", units::shortened(&worker.in_a_word(), 20)) } else { String::new() };
            marks.push(label([left + (width - GAP) / 2.0, middle], format!("{symbol} {}{words}", worker.rank), true));
        }
    }
    let fates = workers.iter().map(|worker| worker.fate).ordered().dedup_with_count();
    let legend = fates.map(|(count, fate)| {
        let (title, ink, _, symbol) = fate.looks();
        (ink, format!("{symbol} {title}: {}", units::plural(count, "rank")))
    });
    Picture {
        description: format!("How each of {} ended, by host", units::plural(workers.len(), "rank")),
        size: [rows.len().div_ceil(per_column) as f32 * column_width, per_column as f32 * ROW],
        legend: legend.collect(),
        marks,
    }
}
