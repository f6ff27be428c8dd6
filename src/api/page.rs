//! A view, as a list of blocks. The engine decides what a page says; the app and the terminal only draw it.
//!
//! In prose (titles, notes, findings), text between backticks is code. Nothing else is markup.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Cell, Finding, Picture, Route, Stage, Table, TextId, Timeline, Window};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub outline: Outline,
    pub page: Page,
}

/// What surrounds every page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The files' names and the versions in them.
    pub title: String,
    /// The run and the process, where there is more than one.
    pub switchers: Vec<Control>,
    pub navigation: Vec<Tab>,
    /// The view that the sender of a shared file had open.
    pub opening_view: Option<Route>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub title: String,
    pub tabs: Vec<Tab>,
    pub blocks: Vec<Block>,
}

impl Page {
    /// The title of the page that says why a link leads nowhere.
    pub const REFUSAL_TITLE: &str = "Nothing to show";

    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn is_refusal(&self) -> bool {
        self.title == Self::REFUSAL_TITLE
    }

    pub fn add(&mut self, block: impl Into<Block>) {
        self.blocks.push(block.into());
    }

    pub fn section(&mut self, heading: impl Into<String>, block: impl Into<Block>) {
        self.add(Block::Heading(heading.into()));
        self.add(block);
    }

    /// Ends a page whose controls hold something that cannot be used.
    pub fn warning_of(mut self, why: String) -> Self {
        self.note(Tone::Warning, why + ".");
        self
    }

    pub fn note(&mut self, tone: Tone, text: impl Into<String>) {
        self.add(Block::Note(tone, text.into()));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Block {
    Heading(String),
    Note(Tone, String),
    /// Large figures, each with what it counts.
    Stats(Vec<(Cell, String)>),
    Facts(Vec<(String, Cell)>),
    Table(Table),
    Stack(Vec<FrameView>),
    /// Short text that keeps its line breaks.
    Verbatim(String),
    /// The same, but all that its page is about, and so shown at its full height.
    Document(String),
    Code(Code),
    /// Side by side.
    Panes(Vec<Pane>),
    /// A whole text with numbered lines, for pages that are files.
    Listing(String),
    /// One bar for each part, indented under the part that includes it.
    Bars(Vec<Bar>),
    /// Parts that add up to a whole, side by side in one bar.
    Split(Vec<Bar>),
    Links(Vec<Link>),
    Controls(Vec<Control>),
    Findings(Vec<Finding>, Window),
    Diff(Vec<DiffRow>, Window),
    Timeline(Timeline),
    Picture(Picture),
    Stage(Box<Stage>),
    Search,
}

impl From<Table> for Block {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

/// Always drawn with a symbol or a word as well as a colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Muted,
    Good,
    Warning,
    Error,
}

/// Where a link may lead. There is no way to make one that runs a script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target(String);

impl Target {
    pub fn web(url: &str) -> Option<Self> {
        (url.starts_with("https://") || url.starts_with("http://")).then(|| Self(url.into()))
    }

    /// Another file of the same report. `path` is relative, and has passed the name cleaner.
    pub fn file(path: &str) -> Self {
        Self(format!("./{path}"))
    }

    pub fn href(&self) -> &str {
        &self.0
    }

    /// `None` if it leads out of the viewer.
    pub fn route(&self) -> Option<Route> {
        self.0.starts_with('#').then(|| Route::parse(&self.0))
    }

    pub fn is_external(&self) -> bool {
        self.0.starts_with("http")
    }
}

impl From<Route> for Target {
    fn from(route: Route) -> Self {
        Self(route.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub label: String,
    pub target: Target,
}

impl Link {
    pub fn new(label: impl Into<String>, target: impl Into<Target>) -> Self {
        Self { label: label.into(), target: target.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    pub link: Link,
    pub count: Option<u64>,
    pub is_current: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameView {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub code: Option<String>,
    pub is_library: bool,
    /// The line itself, where the log holds the file.
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    #[strum(serialize = "txt")]
    Text,
    #[strum(serialize = "py")]
    Python,
    Cpp,
    Json,
}

impl Language {
    pub fn extension(self) -> &'static str {
        self.into()
    }
}

/// A text of any length. Its lines are asked for as they scroll into view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub text: TextId,
    pub language: Language,
    /// What a download is called. `None` for a whole log, which the user has already.
    pub file_name: Option<String>,
}

/// A code view whose lines lead to lines of others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub key: String,
    /// It may lead to the text's own view.
    pub title: Cell,
    /// Selecting a line leads here, with [`Pane::SELECTION`] set to the key, a dash and the line.
    pub route: Route,
    pub code: Code,
    /// Both in order.
    pub marked: Vec<u32>,
    pub linked: Vec<u32>,
    /// For the margin, by line.
    pub notes: Vec<(u32, Tone, String)>,
    pub heat: Vec<Heat>,
}

/// The run time of a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heat {
    pub line: u32,
    /// It is 1 for the slowest line.
    pub share: f32,
    pub label: String,
    pub title: String,
}

impl Pane {
    pub const SELECTION: &str = "at";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub amount: Cell,
    /// In a split, which has no depth, this picks the colour, so that a phase has the same one on every page.
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Each option is a label and the route that choosing it leads to.
    Select {
        label: String,
        options: Vec<Link>,
        chosen: usize,
    },
    Switch {
        label: String,
        key: String,
    },
    /// Free text, kept in the route under `key`.
    Field {
        label: String,
        key: String,
        placeholder: String,
    },
    /// Pickers for another run to compare with.
    OpenRun,
    Copy {
        label: String,
        export: Export,
    },
    Save {
        label: String,
        export: Export,
        file_name: String,
    },
    /// A search among the ranks, under the name of the one that is shown.
    FindRank(String),
}

/// Text that the user can take out of the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Export {
    Summary,
    RcclReport,
    Perfetto,
    /// tlparse's folder, as a zip.
    Folder,
    /// All rows of the named table, as sorted and filtered.
    Csv(String),
    Text(TextId),
    /// The bug report that the route describes, and the script in it.
    Report,
    Script,
    Signatures,
    /// The drawing of a graph.
    Svg,
}

/// The two sides are before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DiffRow {
    Same([DiffLine; 2]),
    Changed([Option<DiffLine>; 2]),
    /// This many unchanged lines are left out.
    Folded(u32),
}

impl DiffRow {
    /// The route's key for drawing the two sides in one column.
    pub const UNIFIED: &str = "diff.unified";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffLine {
    pub number: u32,
    pub text: String,
    /// The bytes that changed.
    pub marks: Vec<std::ops::Range<usize>>,
}
