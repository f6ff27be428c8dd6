//! `tlview PATH...`: serves the viewer with those logs open, behind a token that only the printed address has.

use std::{borrow::Cow, env, sync::Mutex};

use itertools::Itertools;

use super::{
    CommandResult, OpenArgs,
    console::{self, tell},
    followed::Followed,
    served::Indexing,
    server::{Content, Resource, Server},
};
use crate::{api::Answer, engine::Engine, known_files::VIEWER_FILES};

/// Looks up a file of the built site by its path in `dist/`.
pub type SiteFiles = fn(&str) -> Option<Cow<'static, [u8]>>;

/// Without it the page neither offers its address in links nor asks to be kept offline.
const MANIFEST_LINK: &str = r#"<link rel="manifest""#;

pub struct Site {
    files: SiteFiles,
    index: String,
}

impl Site {
    pub fn of(files: SiteFiles) -> Result<Self, String> {
        let index = files("index.html").ok_or(
            "this tlview was built without the viewer, and has only the text commands, such as `tlview summary PATH`.\n\
             To get the viewer too, run `pip install .` or `make dist` in tlview's source folder.",
        )?;
        Ok(Self { files, index: String::from_utf8_lossy(&index).into() })
    }

    /// The shared file that `engine` has prepared, with this viewer in it.
    pub fn pack(&self, engine: &Engine) -> Answer<Vec<u8>> {
        let viewer = VIEWER_FILES.into_iter().filter_map(|name| Some((name, self.built(name)?))).collect_vec();
        engine.pack_file(&viewer.iter().map(|(name, bytes)| (*name, &**bytes)).collect_vec())
    }

    /// A file from the build's own folder.
    fn built(&self, name: &str) -> Option<Cow<'static, [u8]>> {
        let build = self.index.split_once("\"build-")?.1.split_once('/')?.0;
        (self.files)(&format!("build-{build}/{name}"))
    }
}

pub fn run(args: &OpenArgs, files: SiteFiles) -> CommandResult {
    if args.follow {
        let followed = Mutex::new(Followed::new(args.paths.clone())?);
        let logs = move |path: &str| {
            let mut followed = followed.lock().ok()?;
            match path {
                "logs.txt" => Some(Content::held(followed.list())),
                _ => Some(Content::File(followed.path(number_of_log(path)?)?.into())),
            }
        };
        return serve(args, files, "?follow=logs.txt", logs, || false);
    }
    let mut indexing = Indexing::start(args.paths.clone(), args.latest)?;
    let index = indexing.index.clone();
    let logs = move |path: &str| match (path, index.get()) {
        ("digest", None) => Some(Content::NotYet),
        ("digest", Some(index)) => Some(Content::Text(index.digest.clone())),
        ("logs/checksums", index) => Some(index?.checksums.ask()),
        (_, index) => Some(Content::Text(index?.texts.get(number_of_log(path)?)?.clone())),
    };
    let served = serve(args, files, "?served=digest", logs, || indexing.has_failed());
    if indexing.has_failed() { indexing.wait().and(served) } else { served }
}

fn number_of_log(path: &str) -> Option<usize> {
    path.strip_prefix("logs/")?.parse().ok()
}

/// `logs` finds whatever is no file of the site.
fn serve(
    args: &OpenArgs,
    files: SiteFiles,
    first_page: &str,
    logs: impl Fn(&str) -> Option<Content> + Send + Sync + 'static,
    has_failed: impl Fn() -> bool,
) -> CommandResult {
    let site = Site::of(files)?;
    let mut server = Server::bind(args.port)?;
    server.returns = args.is_after_job;
    console::print(&format!("{}\n", server.url(first_page)))?;
    tell("serving the viewer until interrupted; anyone on this machine who has that address can read the logs");

    let index = Content::held(site.index.lines().filter(|line| !line.contains(MANIFEST_LINK)).join("\n"));
    let opens_browser = !args.no_browser && env::var_os("SSH_CONNECTION").is_none();
    server.serve(opens_browser.then_some(first_page), has_failed, move |path| match path {
        "" => Some(Resource::new("index.html", index.clone())),
        _ if path.starts_with("build-") && !path.contains("..") => {
            Some(Resource::new(path, Content::held(files(path)?)))
        }
        _ => Some(Resource::new(path, logs(path)?)),
    })?;
    Ok((String::new(), false))
}
