//! Logs that lie beside the viewer, named in its address: `?log=PATH`, or `?logs=PATH` for a file that lists them.
//! The command names the digest of its logs in `?served=`.

use gloo::utils::window;
use js_sys::Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Headers, RequestInit, Response, Url};

use super::browser;
use crate::{
    known_files::{DIGEST_ENDING, DIGEST_VERSION, DigestHead},
    workers::protocol::{NOT_YET, NamedFile, Texts},
};

/// A range at a time, so that there is progress to show.
const RANGE_BYTES: u64 = 16 << 20;
/// A shorter log is fetched whole, without a look for its digest.
const SHORT_BYTES: u64 = 1 << 20;
const ASK_AGAIN_MS: f64 = 100.0;

pub fn query() -> impl Iterator<Item = (String, String)> {
    let query = window().location().search().unwrap_or_default();
    Vec::from_iter(form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).into_owned()).into_iter()
}

fn named() -> Vec<(String, String)> {
    query().filter(|(key, _)| ["log", "logs", "served"].contains(&&**key)).collect()
}

pub fn are_named() -> bool {
    !named().is_empty()
}

/// `report` gets the bytes so far and those known to come, and returns whether to go on.
pub async fn download(report: impl Fn(u64, u64) -> bool) -> Result<Vec<NamedFile>, String> {
    let mut wanted = Vec::new();
    for (key, path) in named() {
        let url = own_url(&path, None)?;
        if key == "served" {
            while range(&url, 0, 0).await.is_ok_and(|answer| answer.status() == NOT_YET) && report(0, 0) {
                browser::sleep(ASK_AGAIN_MS).await;
            }
            let blob = completed(&path, &url, None, None, &report).await?;
            return Ok(vec![NamedFile { name: path, blob, texts: Some(Texts::Served(own_url("logs/", Some(&url))?)) }]);
        } else if key == "log" {
            wanted.push((path.rsplit('/').next().unwrap_or_default().to_owned(), url));
            continue;
        }
        // A path from the list's own folder, and after a tab, a name to show instead.
        for line in text(&path, &url).await?.lines().filter(|line| !line.is_empty()) {
            let (path, name) = line.split_once('\t').unwrap_or((line, line));
            wanted.push((name.into(), own_url(path, Some(&url))?));
        }
    }
    let (mut files, mut done) = (Vec::new(), 0);
    for (name, url) in wanted {
        let file = log_or_digest(name, url, |bytes, size| report(done + bytes, done + size)).await?;
        done += file.blob.size() as u64;
        files.push(file);
    }
    if files.is_empty() { Err("The list that this link names has no log in it.".into()) } else { Ok(files) }
}

/// The digest that lies beside a log stands in for it, if it is of just that log and the host gives ranges.
async fn log_or_digest(name: String, url: String, report: impl Fn(u64, u64) -> bool) -> Result<NamedFile, String> {
    let (start, size) = start_of(&url).await.unzip();
    if let Some(size) = size.filter(|size| start.as_ref().is_some_and(|start| (start.size() as u64) < *size))
        && let Some(digest) = digest_beside(&url, size).await
    {
        let blob = completed(&name, &digest, None, None, report).await?;
        return Ok(NamedFile { name, blob, texts: Some(Texts::Beside(url)) });
    }
    Ok(NamedFile::new(&name, completed(&name, &url, start.as_ref(), size, report).await?))
}

/// The first bytes of a file, or all of them from a host that gives no ranges, and its size.
async fn start_of(url: &str) -> Option<(Blob, u64)> {
    let response = range(url, 0, SHORT_BYTES - 1).await.ok().filter(Response::ok)?;
    let start = blob_of(&response).await.ok()?;
    let size = if response.status() == 200 { start.size() as u64 } else { whole_size(&response)? };
    Some((start, size))
}

async fn digest_beside(log: &str, size: u64) -> Option<String> {
    let url = Url::new(log).ok()?;
    url.set_pathname(&(url.pathname() + DIGEST_ENDING));
    let (start, _) = start_of(&url.href()).await?;
    let start = JsFuture::from(start.slice_with_i32_and_i32(0, 256).ok()?.text()).await.ok()?.as_string()?;
    let line = start.split_inclusive('\n').next()?;
    let is_of_log = DigestHead::parse(line)? == DigestHead { parts: 1, log_bytes: size };
    (is_of_log && DigestHead::version(line)? <= DIGEST_VERSION).then(|| url.href())
}

fn whole_size(response: &Response) -> Option<u64> {
    let stated = response.headers().get("content-range").ok().flatten()?;
    stated.rsplit('/').next()?.parse().ok()
}

/// Without a `base`, the path is from this page.
pub fn own_url(path: &str, base: Option<&str>) -> Result<String, String> {
    let here = window().location().href().unwrap_or_default();
    let is_own = |url: &Url| {
        window().location().origin().is_ok_and(|origin| url.origin() == origin) && url.protocol().starts_with("http")
    };
    let url = Url::new_with_base(path, base.unwrap_or(&here)).ok().filter(is_own);
    url.map(|url| url.href())
        .ok_or_else(|| format!("{path}: tlview opens only logs that are on its own site, and connects to no other."))
}

pub async fn text(name: &str, url: &str) -> Result<String, String> {
    let text = JsFuture::from(completed(name, url, None, None, |_, _| true).await?.text()).await;
    Ok(text.ok().and_then(|text| text.as_string()).unwrap_or_default())
}

/// Fetches what follows the `start` that is held already, up to `size` or else to the end.
pub async fn completed(
    name: &str,
    url: &str,
    start: Option<&Blob>,
    mut size: Option<u64>,
    report: impl Fn(u64, u64) -> bool,
) -> Result<Blob, String> {
    let failed =
        |_| format!("{name}: the download failed. The server may have stopped, or the browser has no room for it.");
    let parts = Array::from_iter(start);
    let mut bytes = start.map_or(0, |start| start.size() as u64);
    while size.is_none_or(|size| bytes < size) {
        // The first answer fixes the size, since the log of a running job grows.
        let response =
            range(url, bytes, size.unwrap_or(u64::MAX).min(bytes + RANGE_BYTES) - 1).await.map_err(failed)?;
        match response.status() {
            200 => return blob_of(&response).await.map_err(failed),
            206 => {}
            416 => break,
            status => return Err(format!("{name}: the server answered with status {status}.")),
        }
        let part = blob_of(&response).await.map_err(failed)?;
        (bytes, size) = (bytes + part.size() as u64, size.or(whole_size(&response)));
        if part.size() == 0.0 || !report(bytes, size.unwrap_or(bytes)) {
            return Err(format!("{name}: the download stopped."));
        }
        parts.push(&part);
    }
    Blob::new_with_blob_sequence(&parts).map_err(failed)
}

async fn range(url: &str, first: u64, last: u64) -> Result<Response, JsValue> {
    let (options, headers) = (RequestInit::new(), Headers::new()?);
    headers.set("range", &format!("bytes={first}-{last}"))?;
    options.set_headers(&headers);
    JsFuture::from(window().fetch_with_str_and_init(url, &options)).await?.dyn_into()
}

async fn blob_of(response: &Response) -> Result<Blob, JsValue> {
    JsFuture::from(response.blob()?).await?.dyn_into()
}
