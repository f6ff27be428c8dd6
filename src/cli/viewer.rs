//! `tlview PATH...`: serves the viewer with those logs open, behind a token that only the printed address has.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Cursor, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use super::{
    OpenArgs, Outcome, files,
    loopback::{self, Loopback},
    tell,
};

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

    /// A file from the build's own folder.
    pub fn built(&self, name: &str) -> Option<Cow<'static, [u8]>> {
        let build = self.index.split_once("\"build-")?.1.split_once('/')?.0;
        (self.files)(&format!("build-{build}/{name}"))
    }
}

enum Log {
    File(PathBuf),
    /// What can be read only once.
    Held(Arc<[u8]>),
}

pub fn run(args: &OpenArgs, files: SiteFiles) -> Outcome {
    let found = args.paths.iter().map(|path| logs_at(path).map_err(|error| format!("{}: {error}", path.display())));
    let mut logs: Vec<_> = found.flatten_ok().try_collect()?;
    if args.latest {
        keep_newest_run(&mut logs)?;
    }
    let (site, server, token) = (Site::of(files)?, Loopback::bind(args.port)?, token()?);
    let lines =
        logs.iter().zip(0..).map(|((name, _), index)| format!("logs/{index}\t{}\n", name.replace(['\t', '\n'], " ")));
    let (list, index) =
        (lines.collect::<String>(), site.index.lines().filter(|line| !line.contains(MANIFEST_LINK)).join("\n"));

    let url = format!("http://{}/{token}/?logs=logs.txt", server.address());
    writeln!(io::stdout(), "{url}").map_err(|error| format!("cannot print the address: {error}"))?;
    tell("serving the viewer until interrupted; anyone on this machine who has that address can read the logs");
    if !args.no_browser && std::env::var_os("SSH_CONNECTION").is_none() && open::that_detached(&url).is_err() {
        tell("found no browser to open it in");
    }
    server.serve(|path, request| {
        let (_, path) = path.split_once('/').filter(|(given, _)| is_same_secret(given, &token))?;
        match path.strip_prefix("logs/").map(|index| logs.get(index.parse::<usize>().ok()?)) {
            Some(log) => match &log?.1 {
                Log::File(file) => loopback::file(request, "", File::open(file).ok()?),
                Log::Held(bytes) => loopback::file(request, "", Cursor::new(bytes.clone())),
            },
            None if path == "logs.txt" => loopback::file(request, path, Cursor::new(list.clone())),
            None if path.is_empty() => loopback::file(request, "index.html", Cursor::new(index.clone())),
            None if path.starts_with("build-") && !path.contains("..") => {
                loopback::file(request, path, Cursor::new(files(path)?))
            }
            None => None,
        }
    });
    Ok((String::new(), false))
}

fn token() -> Result<String, String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| format!("the system gave no random token: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Other users of this machine can connect, and must not learn the token from how long a refusal takes.
fn is_same_secret(given: &str, secret: &str) -> bool {
    given.len() == secret.len() && given.bytes().zip(secret.bytes()).fold(0, |differs, (a, b)| differs | a ^ b) == 0
}

/// Each with its name.
fn logs_at(path: &Path) -> io::Result<Vec<(String, Log)>> {
    let held = |name: &str, stream: &mut dyn Read| {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map(|_| vec![(name.into(), Log::Held(bytes.into()))])
    };
    if path == Path::new("-") {
        return held("standard input", &mut io::stdin());
    } else if !path.is_dir() && !path.is_file() {
        return held(&path.to_string_lossy(), &mut File::open(path)?);
    }
    let mut logs = Vec::new();
    for file in files::walk(path) {
        match file.map_err(io::Error::from).and_then(|file| File::open(&file).map(|_| file)) {
            Ok(file) => logs.push((file.to_string_lossy().into(), Log::File(file))),
            Err(error) => tell(&format!("{}: skipped a file: {error}", path.display())),
        }
    }
    if logs.is_empty() { Err(io::Error::other("there is no file to read")) } else { Ok(logs) }
}

/// Drops the files whose traces are all of earlier runs.
fn keep_newest_run(served: &mut Vec<(String, Log)>) -> Result<(), String> {
    let paths = served.iter().filter_map(|(_, log)| if let Log::File(path) = log { Some(path.clone()) } else { None });
    let engine = files::open(&paths.collect_vec())?;
    let logs = engine.logs();
    let holds = |file: &str, input: usize| {
        logs.inputs[input].name.strip_prefix(file).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    served.retain(|(file, _)| {
        let is_newest = logs.processes(&logs.runs[0]).any(|process| holds(file, process.trace.input));
        is_newest || !logs.traces.iter().any(|trace| holds(file, trace.input))
    });
    Ok(())
}
