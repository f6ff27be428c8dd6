//! Keeps the server answering, whatever its clients do or fail to do.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime,
    task::{self, AbortHandle},
    time,
};
use tokio_io_timeout::TimeoutStream;

use super::{Resource, access::Token, response};

/// For a connection that asks nothing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// For a download of which the client takes nothing.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// Connections that have not shown the token. Well below the 256 open files that macOS allows a process.
const MOST_STRANGERS: usize = 128;
/// How soon the server sees that it is to end, or tries again after it could not accept.
const TICK: Duration = Duration::from_millis(100);

struct Site<Find> {
    token: Token,
    find: Find,
}

struct Connection {
    task: AbortHandle,
    has_shown_token: Arc<AtomicBool>,
}

impl Connection {
    fn start<Find>(stream: TcpStream, site: Arc<Site<Find>>) -> Self
    where
        Find: Fn(&str) -> Option<Resource> + Send + Sync + 'static,
    {
        let has_shown_token = Arc::new(AtomicBool::new(false));
        let shown = has_shown_token.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let (request, _) = request.into_parts();
            let path = site.token.admit(&request);
            shown.fetch_or(path.is_some(), Relaxed);
            let resource = path.and_then(|path| (site.find)(&path));
            async move { Ok::<_, Infallible>(response::to(&request, resource).await) }
        });
        // A body would otherwise wait until its head is acknowledged. Without this it is only slower.
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(STALL_TIMEOUT));
        let served = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIMEOUT)
            .serve_connection(TokioIo::new(Box::pin(stream)), service);
        Self { task: task::spawn(served).abort_handle(), has_shown_token }
    }

    fn is_stranger(&self) -> bool {
        !self.task.is_finished() && !self.has_shown_token.load(Relaxed)
    }
}

pub fn serve(
    listener: std::net::TcpListener,
    token: Token,
    is_to_end: impl Fn() -> bool,
    find: impl Fn(&str) -> Option<Resource> + Send + Sync + 'static,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let site = Arc::new(Site { token, find });
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let mut strangers = VecDeque::new();
        while !is_to_end() {
            match time::timeout(TICK, listener.accept()).await {
                Ok(Ok((stream, _))) => strangers.push_back(Connection::start(stream, site.clone())),
                Ok(Err(_)) => time::sleep(TICK).await,
                Err(_) => {}
            }
            // A request that has already come is read before its connection can count as the oldest.
            task::yield_now().await;
            strangers.retain(Connection::is_stranger);
            let excess = strangers.len().saturating_sub(MOST_STRANGERS);
            strangers.drain(..excess).for_each(|oldest| oldest.task.abort());
        }
        Ok(())
    });
    // A read from a disk that hangs must not hold up the end.
    runtime.shutdown_background();
    served
}
