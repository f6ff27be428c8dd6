//! One HTML file that holds the viewer and some logs. `input/shared_file.rs` reads it.

use std::io::{self, Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::shared_logs::SharedLog;
use crate::{
    api::{SHARED_FILE_HEAD, SHARED_FILE_LOGS, SHARED_FILE_VERSION, VIEWER_FILES},
    input::{Source, SourceReader, limits},
};

/// `viewer` has those of the [`VIEWER_FILES`] that could be had.
pub fn write(viewer: &[(&str, &[u8])], logs: &[SharedLog]) -> Result<Vec<u8>, String> {
    let file = |name: &str| viewer.iter().find(|(own, _)| *own == name).map(|(_, bytes)| *bytes);
    if let Some(missing) = VIEWER_FILES[..VIEWER_FILES.len() - 3].iter().find(|name| file(name).is_none()) {
        return Err(format!("The viewer's file {missing} could not be had. Reload while online, and try again."));
    }
    let zip = zipped(logs).map_err(|error| error.to_string())?;
    if zip.len() > limits::SHARED_BYTES {
        return Err(format!(
            "The logs pack to more than {} MiB, which a browser cannot open from one file. Choose some compiles or ranks.",
            limits::SHARED_BYTES >> 20
        ));
    }
    let mut html = format!(
        "{SHARED_FILE_HEAD}{SHARED_FILE_VERSION} -->\n{}",
        String::from_utf8_lossy(file(VIEWER_FILES[0]).unwrap_or_default())
    );
    for (name, bytes) in viewer {
        let mut packed = GzEncoder::new(Vec::new(), Compression::default());
        let packed = packed.write_all(bytes).and_then(|()| packed.finish()).map_err(|error| error.to_string())?;
        html += &format!("<script type=\"application/gzip\" id=\"{name}\">{}</script>\n", BASE64.encode(packed));
    }
    html += SHARED_FILE_LOGS;
    BASE64.encode_string(zip, &mut html);
    Ok((html + "</script>\n").into())
}

fn zipped(logs: &[SharedLog]) -> io::Result<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::default());
    for log in logs {
        writer.start_file(&log.name, SimpleFileOptions::default().large_file(log.text.size() >= u32::MAX.into()))?;
        io::copy(&mut io::BufReader::with_capacity(1 << 20, SourceReader::new(&log.text)), &mut writer)?;
    }
    Ok(writer.finish()?.into_inner())
}
