//! `tlview._native`: the engine, for the Python package beside this file. Other threads run during each call.

use std::{borrow::Cow, ffi::OsString, path::PathBuf, sync::Mutex};

use pyo3::{
    create_exception,
    exceptions::{PyException, PyOSError},
    prelude::*,
    pybacked::PyBackedBytes,
};
use tlview::{LibraryError, OpenRun, Privacy};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

create_exception!(tlview, Error, PyException, "tlview cannot do what was asked, for the reason that it gives.");
create_exception!(tlview, NoLogError, Error, "None of the files is a log.");

#[derive(rust_embed::Embed)]
#[folder = "../../dist"]
#[allow_missing = true]
struct Site;

fn site(path: &str) -> Option<Cow<'static, [u8]>> {
    Site::get(path).map(|file| file.data)
}

/// Does the work without Python's lock. A panic becomes an `Error`, as PyO3's own is no `Exception`.
fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, LibraryError> + Send) -> PyResult<T> {
    let outcome = py.detach(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)));
    match outcome.map_err(|_| Error::new_err("this is a bug in tlview; please report it with the message above"))? {
        Ok(done) => Ok(done),
        // From the number, Python chooses a class such as `FileNotFoundError`.
        Err(LibraryError::Io { path, source }) => {
            Err(PyOSError::new_err((source.raw_os_error(), source.kind().to_string(), path.into_os_string())))
        }
        Err(LibraryError::NoLog(message)) => Err(NoLogError::new_err(message)),
        Err(LibraryError::Refused(message)) => Err(Error::new_err(message)),
    }
}

/// The switches of a report or a shared file: `redact`, `source` and `graphs`.
#[derive(FromPyObject)]
struct Switches(bool, bool, bool);

impl From<Switches> for Privacy {
    fn from(Switches(redacts, keeps_source, keeps_graphs): Switches) -> Self {
        Self { redacts, keeps_source, keeps_graphs, keeps_last_lines: false }
    }
}

#[pyclass(frozen, module = "tlview._native")]
struct Engine(Mutex<OpenRun>);

impl Engine {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut OpenRun) -> Result<T, LibraryError> + Send,
    ) -> PyResult<T> {
        let broken = || LibraryError::Refused("an earlier call failed on a bug in tlview; open the logs again".into());
        detached(py, || work(&mut *self.0.lock().map_err(|_| broken())?))
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>, run: usize) -> PyResult<Self> {
        detached(py, || OpenRun::open(paths, run)).map(|run| Self(run.into()))
    }

    fn summary(&self, py: Python) -> PyResult<String> {
        self.with(py, OpenRun::summary)
    }

    fn profile(&self, py: Python) -> PyResult<String> {
        self.with(py, |run| run.profile())
    }

    fn memory(&self, py: Python) -> PyResult<String> {
        self.with(py, |run| run.memory())
    }

    fn unread(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, |run| Ok(run.unread()))
    }

    fn new_findings(&self, py: Python, baseline: PathBuf) -> PyResult<Vec<usize>> {
        self.with(py, |run| run.new_findings(&baseline))
    }

    fn text(&self, py: Python) -> PyResult<String> {
        self.with(py, OpenRun::text)
    }

    fn first_screen(&self, py: Python) -> PyResult<String> {
        self.with(py, OpenRun::first_screen)
    }

    fn views(&self, py: Python) -> PyResult<Vec<String>> {
        self.with(py, OpenRun::views)
    }

    fn tables(&self, py: Python, view: &str, rank: Option<u32>) -> PyResult<String> {
        self.with(py, |run| run.tables(view, rank))
    }

    fn report(&self, py: Python, finding: usize, compile: Option<&str>, switches: Switches) -> PyResult<String> {
        self.with(py, |run| run.report(finding, compile, switches.into()))
    }

    fn viewer(&self, py: Python, switches: Switches) -> PyResult<Vec<u8>> {
        self.with(py, |run| run.viewer(site, switches.into()))
    }

    fn share(&self, py: Python, path: PathBuf, overwrite: bool, switches: Switches) -> PyResult<()> {
        self.with(py, |run| run.share(site, switches.into(), &path, overwrite))
    }
}

/// Returns the comparison as JSON, and as text. Each side is its paths and the number of its run.
#[pyfunction]
fn diff(py: Python, before: (Vec<PathBuf>, usize), after: (Vec<PathBuf>, usize)) -> PyResult<(String, String)> {
    detached(py, || tlview::diff([(&before.0, before.1), (&after.0, after.1)]).map(Into::into))
}

/// Returns one digest of the logs at `paths` and of other `digests`.
#[pyfunction]
fn digest(
    py: Python,
    paths: Vec<PathBuf>,
    digests: Vec<PyBackedBytes>,
    host: Option<String>,
    expected: Vec<String>,
) -> PyResult<Vec<u8>> {
    let digests: Vec<&[u8]> = digests.iter().map(|digest| &**digest).collect();
    detached(py, || tlview::digest_of(&paths, &digests, host, &expected))
}

/// Without a `digest`, it only checks that one could be saved there.
#[pyfunction]
fn save_digest(py: Python, digest: Option<&[u8]>, out: PathBuf, inputs: Vec<PathBuf>, overwrite: bool) -> PyResult<()> {
    detached(py, || tlview::save_digest(digest, &out, &inputs, overwrite))
}

/// Runs the `tlview` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| tlview::run_command(arguments, site))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Engine, Error, NoLogError, command, diff, digest, save_digest};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
