//! Serves a report on the loopback interface, for reading through an SSH tunnel.

use std::{fs::File, path::Path};

use percent_encoding::percent_decode_str;
use tiny_http::{Header, Request, Response, ResponseBox, Server};

use super::tell;

/// Runs until the process is ended.
pub fn folder(root: &Path, port: Option<u16>) -> Result<(), String> {
    let root = root.canonicalize().map_err(|error| format!("{}: {error}", root.display()))?;
    let mut ports = port.map_or(8000..=8099, |port| port..=port);
    let server = ports
        .find_map(|port| Server::http(("127.0.0.1", port)).ok())
        .ok_or("--serve: the port is taken; choose another with --port")?;
    tell(&format!("serving http://{}/ until interrupted", server.server_addr()));
    for request in server.incoming_requests() {
        let response = respond(&root, &request).unwrap_or_else(|| Response::empty(404).boxed());
        // A browser that went away is no reason to stop.
        let _ = request.respond(response);
    }
    Ok(())
}

fn respond(root: &Path, request: &Request) -> Option<ResponseBox> {
    // Another site could otherwise point its own name at this address, and read the report.
    let host = request.headers().iter().find(|header| header.field.equiv("Host"))?.value.as_str().split(':').next();
    host.filter(|host| matches!(*host, "127.0.0.1" | "localhost"))?;
    let path = percent_decode_str(request.url().split('?').next()?).decode_utf8().ok()?;
    let path = root.join(path.trim_start_matches('/')).canonicalize().ok().filter(|path| path.starts_with(root))?;
    let path = if path.is_dir() { path.join("index.html") } else { path };
    let content_type = match path.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        _ => "text/plain; charset=utf-8",
    };
    Some(
        Response::from_file(File::open(path).ok()?)
            .with_header(Header::from_bytes("Content-Type", content_type).ok()?)
            .boxed(),
    )
}
