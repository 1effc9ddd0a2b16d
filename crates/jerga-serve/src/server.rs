//! Connections and signals.

use std::io;
use std::net::TcpListener;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

use crate::service::Service;
use crate::{Settings, routes};

/// The most that a request's head may take, and that a connection reads ahead, in bytes.
const BUFFER: usize = 64 << 10;

/// How long a client may take to send a request's head or to read on, and how long an idle connection is kept.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);

/// Answers the connections of `listener` until the process is asked to end, and then finishes the requests under way.
pub fn serve(listener: TcpListener, settings: Settings) -> io::Result<()> {
    let service = Arc::new(Service::new(settings).map_err(io::Error::other)?);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async { accept(tokio::net::TcpListener::from_std(listener)?, service).await });
    runtime.shutdown_background();
    result
}

async fn accept(listener: tokio::net::TcpListener, service: Arc<Service>) -> io::Result<()> {
    let mut ending = pin!(signals(service.clone())?);
    let connections = GracefulShutdown::new();
    let routes = TowerToHyperService::new(routes::all(service.clone()));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(BUFFER);
    service.note(format_args!("serving {} at http://{}", service.model().version, listener.local_addr()?));
    loop {
        let accepted = tokio::select! {
            biased;
            () = &mut ending => break,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, _)) => {
                // It fails only if the client has gone.
                let _ = stream.set_nodelay(true);
                let mut stream = TimeoutStream::new(stream);
                stream.set_write_timeout(Some(IDLE_TIMEOUT));
                tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), routes.clone())));
            }
            // As when the process has no file descriptors left.
            Err(error) => {
                service.warn(format_args!("cannot accept a connection: {error}"));
                sleep(Duration::from_millis(500)).await;
            }
        }
    }
    drop(listener);
    service.note("finishing the requests under way");
    if timeout(service.settings.timeout.value + Duration::from_secs(5), connections.shutdown()).await.is_err() {
        service.warn("closing connections that did not finish");
    }
    Ok(())
}

/// Reloads at each SIGHUP. The future ends at SIGTERM or SIGINT.
#[cfg(unix)]
fn signals(service: Arc<Service>) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut hangup = signal(SignalKind::hangup())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    tokio::spawn(async move {
        while hangup.recv().await.is_some() {
            let service = service.clone();
            // A panic has printed itself, and has left the old model in place.
            let _ = tokio::task::spawn_blocking(move || service.reload()).await;
        }
    });
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Ends at Ctrl-C or Ctrl-Break, or when the console is closed or the system shuts down.
#[cfg(windows)]
fn signals(_: Arc<Service>) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let mut interrupt = ctrl_c()?;
    let mut break_key = ctrl_break()?;
    let mut close = ctrl_close()?;
    let mut shutdown = ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = break_key.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
