//! Answers a request with a file, or with the range of it that was asked for.

use std::{error::Error, io, path::PathBuf, sync::Arc};

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody, combinators::UnsyncBoxBody};
use http_range::{HttpRange, HttpRangeParseError};
use hyper::{
    Response, StatusCode,
    body::{Bytes, Frame},
    header,
    http::request::Parts,
};
use tokio::task::spawn_blocking;

use crate::{disk::DiskFile, input::Source};

const CHUNK_BYTES: usize = 256 << 10;

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Attempt = Result<Response<Body>, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
pub enum Content {
    File(PathBuf),
    /// It is held in memory, or is a log as it was read, which for a packed file is not what lies on the disk.
    Text(Arc<dyn Source>),
    /// The page is to ask again.
    NotYet,
}

impl Content {
    pub fn held(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Text(Arc::new(bytes.into()))
    }
}

pub struct Resource {
    media_type: &'static str,
    content: Content,
}

impl Resource {
    /// The name's ending gives the type.
    pub fn new(name: &str, content: Content) -> Self {
        let media_type = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/plain; charset=utf-8",
        };
        Self { media_type, content }
    }

    async fn answer(self, request: &Parts) -> Attempt {
        let source: Arc<dyn Source> = match self.content {
            Content::File(path) => Arc::new(spawn_blocking(move || DiskFile::open(&path, Arc::new(()))).await??),
            Content::Text(text) => text,
            Content::NotYet => return Ok(bare(StatusCode::ACCEPTED)),
        };
        send(request, self.media_type, source)
    }
}

/// What is refused looks like what is missing.
pub async fn to(request: &Parts, resource: Option<Resource>) -> Response<Body> {
    if let Some(resource) = resource
        && let Ok(response) = resource.answer(request).await
    {
        return response;
    }
    bare(StatusCode::NOT_FOUND)
}

fn bare(status: StatusCode) -> Response<Body> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

fn send(request: &Parts, media_type: &str, source: Arc<dyn Source>) -> Attempt {
    let size = source.size();
    let head = Response::builder()
        .header(header::CONTENT_TYPE, media_type)
        .header(header::ACCEPT_RANGES, "bytes")
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::REFERRER_POLICY, "no-referrer")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    let ranges = request.headers.get(header::RANGE).map(|ranges| HttpRange::parse_bytes(ranges.as_bytes(), size));
    let (head, HttpRange { start, length }) = match ranges.as_ref().map(Result::as_deref) {
        Some(Ok(&[range])) if range.length > 0 => {
            let stated = format!("bytes {}-{}/{size}", range.start, range.start + range.length - 1);
            (head.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, stated), range)
        }
        Some(Err(HttpRangeParseError::NoOverlap)) if size > 0 => {
            let head = head.status(StatusCode::RANGE_NOT_SATISFIABLE);
            return Ok(head.header(header::CONTENT_RANGE, format!("bytes */{size}")).body(Body::default())?);
        }
        // HTTP lets a server ignore the rest, such as several ranges.
        _ => (head, HttpRange { start: 0, length: size }),
    };
    let chunks = stream::iter((start..start + length).step_by(CHUNK_BYTES)).then(move |offset| {
        let (source, len) = (source.clone(), (start + length - offset).min(CHUNK_BYTES as u64) as usize);
        async move { Ok(Frame::data(spawn_blocking(move || source.read_range(offset, len)).await??.into())) }
    });
    Ok(head.header(header::CONTENT_LENGTH, length).body(StreamBody::new(chunks).boxed_unsync())?)
}
