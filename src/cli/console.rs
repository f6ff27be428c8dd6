//! What goes to the terminal: results, messages, colour and progress.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use crate::{
    api::{Answer, Block, Page, Table, Window, patiently},
    export::terminal,
};

pub fn tell(message: &str) {
    // There is nowhere left to report a closed stderr.
    let _ = writeln!(io::stderr(), "tlview: {}", terminal::printable(message));
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(result: &str) -> Result<(), String> {
    match io::stdout().write_all(result.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the result: {error}")),
        _ => Ok(()),
    }
}

/// The first few, to follow a message, each on a line of its own.
pub fn list(items: &[String]) -> String {
    const MOST: usize = 20;
    let rest = (items.len() > MOST).then(|| format!("and {} more", items.len() - MOST));
    items.iter().take(MOST).chain(&rest).flat_map(|item| ["\n    ", item]).collect()
}

/// A view that has nothing to show is the command's failure.
pub fn answer(page: &Page) -> Result<String, String> {
    if page.is_refusal() { Err(terminal::page(page).lines().skip(2).join(" ")) } else { Ok(self::page(page)) }
}

/// In colour if standard output is a terminal and `NO_COLOR` is not set.
pub fn page(page: &Page) -> String {
    let text = terminal::page(page);
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        return text;
    }
    let styles = [
        ("#", Style::new()),
        ("error[", AnsiColor::Red.on_default()),
        ("warning[", AnsiColor::Yellow.on_default()),
        ("note[", AnsiColor::Cyan.on_default()),
    ];
    let styled = |line: &str| {
        let style =
            styles.iter().find(|(start, _)| line.starts_with(start)).map_or(Style::new(), |(_, style)| style.bold());
        format!("{style}{line}{style:#}\n")
    };
    text.lines().map(styled).collect()
}

/// A line on standard error, if that is a terminal. It goes when it is dropped.
pub fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Asks the engine for something that needs a copy of the logs, and shows how far that is.
pub fn copying<T>(ask: impl FnMut() -> Answer<T>) -> Answer<T> {
    const STEPS: u64 = 1000;
    let bar = progress("tlview: preparing what may be shared, {percent:>3}%");
    bar.set_length(STEPS);
    patiently(ask, |done| bar.set_position((done * STEPS as f64) as u64))
}

/// A terminal has no pager for tables, and no way to show a picture.
pub fn shortened(page: &Page, most: usize) -> Page {
    let blocks = page.blocks.iter().filter_map(|block| match block {
        Block::Picture(_) => None,
        Block::Table(table) => {
            let window = Window { shown: table.rows.len(), ..table.window };
            Some(Table { rows: table.rows.iter().take(most).cloned().collect(), window, ..table.clone() }.into())
        }
        other => Some(other.clone()),
    });
    Page { blocks: blocks.collect(), ..Page::new(&page.title) }
}
