//! A web server that only this machine can reach, for reading through an SSH tunnel.

use std::{
    io::{Read, Seek, SeekFrom},
    ops::RangeInclusive,
    thread,
};

use percent_encoding::percent_decode_str;
use tiny_http::{Header, Request, Response, ResponseBox, Server};

use super::tell;

/// A slow download must not hold up the page's other files.
const THREADS: usize = 6;

pub struct Loopback(Server);

impl Loopback {
    /// On the given port, or else on the first free one from 8000.
    pub fn bind(port: Option<u16>) -> Result<Self, String> {
        let mut ports = port.map_or(8000..=8099, |port| port..=port);
        let server = ports.find_map(|port| Server::http(("127.0.0.1", port)).ok());
        server.map(Self).ok_or_else(|| "the port is taken; choose another with --port".into())
    }

    pub fn address(&self) -> String {
        self.0.server_addr().to_string()
    }

    /// Runs until the process is ended. `respond` gets the decoded path, without its first slash.
    pub fn serve(&self, respond: impl Fn(&str, &Request) -> Option<ResponseBox> + Sync) {
        if let Some(command) = self.tunnel_command() {
            tell(&format!("to reach it, run this on your own machine:\n    {command}"));
        }
        let answer = |request: &Request| {
            // Another site could otherwise point its own name at this address, and read what is served.
            header(request, "Host").filter(|host| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost")))?;
            matches!(request.method().as_str(), "GET" | "HEAD").then_some(())?;
            respond(
                percent_decode_str(request.url().split('?').next()?).decode_utf8().ok()?.strip_prefix('/')?,
                request,
            )
        };
        let work = || {
            for request in self.0.incoming_requests() {
                let response = answer(&request).unwrap_or_else(|| Response::empty(404).boxed());
                // A browser that went away is no reason to stop.
                let _ = request.respond(response);
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    }

    fn tunnel_command(&self) -> Option<String> {
        let connection = std::env::var("SSH_CONNECTION").ok()?;
        let [_, _, server, ssh_port] = connection.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let user = std::env::var("USER").map(|user| user + "@").unwrap_or_default();
        let (port, ssh_port) = (
            self.0.server_addr().to_ip()?.port(),
            if ssh_port == "22" { String::new() } else { format!(" -p {ssh_port}") },
        );
        Some(format!("ssh -N -L {port}:127.0.0.1:{port}{ssh_port} {user}{server}"))
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

/// All of `contents`, or the range that the request asks for. The name's ending gives the type.
pub fn file(request: &Request, name: &str, mut contents: impl Read + Seek + Send + 'static) -> Option<ResponseBox> {
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "text/plain; charset=utf-8",
    };
    let size = contents.seek(SeekFrom::End(0)).ok()?;
    let (status, start, len, stated) = match header(request, "Range").and_then(|range| byte_range(range, size)) {
        None => (200, 0, size, None),
        Some(range) if range.is_empty() || *range.start() >= size => (416, 0, 0, Some(format!("bytes */{size}"))),
        Some(range) => (
            206,
            *range.start(),
            range.end() - range.start() + 1,
            Some(format!("bytes {}-{}/{size}", range.start(), range.end())),
        ),
    };
    contents.seek(SeekFrom::Start(start)).ok()?;
    let always = [
        ("Content-Type", content_type),
        ("Accept-Ranges", "bytes"),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = always.into_iter().chain(stated.as_deref().map(|range| ("Content-Range", range)));
    let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok()).collect();
    Some(
        Response::new(status.into(), headers, contents.take(len), len.try_into().ok(), None)
            .with_chunked_threshold(usize::MAX)
            .boxed(),
    )
}

/// `None` for what HTTP lets a server ignore, such as several ranges.
fn byte_range(header: &str, size: u64) -> Option<RangeInclusive<u64>> {
    let last = size.saturating_sub(1);
    Some(match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", tail) => size.saturating_sub(tail.parse().ok()?)..=last,
        (first, "") => first.parse().ok()?..=last,
        (first, end) => first.parse().ok()?..=last.min(end.parse().ok()?),
    })
}
