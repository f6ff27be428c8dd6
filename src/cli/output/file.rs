//! An output that is one file.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{ASIDE_PREFIX, OutputError, inputs::Inputs, is_taken, resolve};
use crate::{
    cli::interrupt::{self, Deferral},
    known_files::{DIGEST_HEAD, SHARED_FILE_HEAD},
};

/// A kind of file that the command writes.
struct Kind {
    name: &'static str,
    /// What every such file starts with.
    head: &'static str,
}

pub struct OutputFile {
    path: PathBuf,
    kind: Kind,
    inputs: Inputs,
    overwrite: bool,
}

impl OutputFile {
    /// Claims `path` for a shared file. `inputs` are the paths on the command line.
    pub fn shared(path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<Self, OutputError> {
        Self::claim(Kind { name: "shared file", head: SHARED_FILE_HEAD }, path, inputs, overwrite)
    }

    pub fn digest(path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<Self, OutputError> {
        Self::claim(Kind { name: "digest", head: DIGEST_HEAD }, path, inputs, overwrite)
    }

    fn claim(kind: Kind, path: &Path, inputs: &[PathBuf], overwrite: bool) -> Result<Self, OutputError> {
        let output = Self { path: resolve(path)?, kind, inputs: Inputs::at(inputs), overwrite };
        output.check().map(|()| output)
    }

    pub fn write(self, contents: &[u8]) -> Result<(), OutputError> {
        let _deferral = Deferral::begin().map_err(OutputError::at(&self.path))?;
        self.put(contents)
    }

    /// For a host that handles signals itself.
    pub fn put(self, contents: &[u8]) -> Result<(), OutputError> {
        let aside = self.write_aside(contents).map_err(OutputError::at(&self.path))?;
        if interrupt::is_pending() {
            return Err(OutputError::Interrupted);
        }
        // Much time may have passed since the claim.
        self.check()?;
        aside.persist(&self.path).map(drop).map_err(|failure| OutputError::at(&self.path)(failure.error))
    }

    fn check(&self) -> Result<(), OutputError> {
        if !is_taken(&self.path) {
            return Ok(());
        }
        self.inputs.spare(&self.path)?;
        if !self.is_of_its_kind().map_err(OutputError::at(&self.path))? {
            Err(OutputError::OtherKind { path: self.path.clone(), kind: self.kind.name })
        } else if !self.overwrite {
            Err(OutputError::Exists(self.path.clone()))
        } else {
            Ok(())
        }
    }

    fn is_of_its_kind(&self) -> io::Result<bool> {
        let mut head = Vec::new();
        // Opening a pipe would wait for a writer.
        if self.path.is_file() {
            File::open(&self.path)?.take(self.kind.head.len() as u64).read_to_end(&mut head)?;
        }
        Ok(head == self.kind.head.as_bytes())
    }

    fn write_aside(&self, contents: &[u8]) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        // Made like any other file, so that the umask decides who may read it.
        let aside = tempfile::Builder::new().prefix(ASIDE_PREFIX).make_in(folder, |path| File::create_new(path))?;
        let mut file = aside.as_file();
        if let Ok(earlier) = self.path.metadata() {
            file.set_permissions(earlier.permissions())?;
        }
        file.write_all(contents)?;
        // A network file system may report a full disk only now.
        file.sync_all()?;
        Ok(aside)
    }
}
