//! A web server for one user of this machine, who may be at the other end of an SSH tunnel.
//!
//! Every user of the machine can connect to it, so it answers only below a random token.

mod access;
mod connections;
mod launch;
mod response;

pub use response::{Content, Resource};

use std::{
    env, io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::RangeInclusive,
};

use super::{
    interrupt::{self, Deferral},
    tell,
};
use access::Token;

const USUAL_PORTS: RangeInclusive<u16> = 8000..=8099;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("cannot listen on port {port}: {source}; choose another with --port")]
    Port { port: u16, source: io::Error },
    #[error("the system gave no random token: {0}")]
    Token(getrandom::Error),
    #[error("cannot serve: {0}")]
    Io(#[from] io::Error),
}

impl From<ServerError> for String {
    fn from(error: ServerError) -> Self {
        error.to_string()
    }
}

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
    /// An interrupt then ends the serving, and not the process.
    pub returns: bool,
}

impl Server {
    /// On the given port, or else on the first free one from 8000.
    pub fn bind(port: Option<u16>) -> Result<Self, ServerError> {
        let ports = port.map_or(USUAL_PORTS, |port| port..=port);
        let addresses: Vec<_> = ports.clone().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).collect();
        let listener =
            TcpListener::bind(&*addresses).map_err(|source| ServerError::Port { port: *ports.end(), source })?;
        let token = Token::random().map_err(ServerError::Token)?;
        Ok(Self { address: listener.local_addr()?, listener, token, returns: false })
    }

    /// The secret address of a page.
    pub fn url(&self, page: &str) -> String {
        format!("http://{}/{}/{page}", self.address, self.token)
    }

    /// Runs until the process is told to end or `has_failed`, with `page_to_open` in a browser.
    /// `find` gets the decoded path below the token.
    pub fn serve(
        self,
        page_to_open: Option<&str>,
        has_failed: impl Fn() -> bool,
        find: impl Fn(&str) -> Option<Resource> + Send + Sync + 'static,
    ) -> Result<(), ServerError> {
        let _deferral = Deferral::begin()?;
        if let Some(command) = self.tunnel_command() {
            tell(&format!("to reach it, run this on your own machine:\n    {command}"));
        }
        let redirect = page_to_open.map(|page| launch::browser_at(&self.url(page)));
        if let Some(Err(error)) = &redirect {
            tell(&format!("found no browser to open it in: {error}"));
        }
        connections::serve(self.listener, self.token, || interrupt::is_pending() || has_failed(), find)?;
        if self.returns {
            interrupt::dismiss();
        }
        Ok(())
    }

    fn tunnel_command(&self) -> Option<String> {
        let connection = env::var("SSH_CONNECTION").ok()?;
        let [_, _, server, ssh_port] = connection.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let user = env::var("USER").map(|user| user + "@").unwrap_or_default();
        let port = self.address.port();
        let ssh_port = if ssh_port == "22" { String::new() } else { format!(" -p {ssh_port}") };
        Some(format!("ssh -N -L {port}:127.0.0.1:{port}{ssh_port} {user}{server}"))
    }
}
