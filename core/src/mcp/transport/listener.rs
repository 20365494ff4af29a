//! The endpoint's own HTTP/1.1 server.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures::{StreamExt, stream};
use hyper::Request;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use super::connections::{ConnectionPhase, Connections, HttpConnection};
use crate::mcp::gate::Verdict;
use crate::mcp::reply::{Content, HttpReply, Rejection};
use crate::mcp::service::Service;
use crate::mcp::{HEAD_MAX_BYTES, HEADERS_MAX};

const BACKLOG: u32 = 1024;
const BUFFER_MAX_BYTES: usize = 64 << 10;
const ACCEPT_RETRY_TIME: Duration = Duration::from_millis(50);
const LINGER_TIME: Duration = Duration::from_secs(2);

/// Call it within the runtime.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    // A restarted game gets its port back at once. On Windows the option would let others share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn accept(listener: TcpListener, service: Arc<Service>, connections: Arc<Connections>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of descriptors, and trying again at once would spin.
            tokio::time::sleep(ACCEPT_RETRY_TIME).await;
            continue;
        };
        if let Some(guard) = connections.admit() {
            let service = service.clone();
            tokio::spawn(async move {
                tokio::select! {
                    () = serve_requests(stream, &service, &guard.connection) => {}
                    () = guard.expired() => {}
                }
            });
        }
        // Lets a new connection send its token before later ones can evict it.
        tokio::task::yield_now().await;
    }
}

async fn serve_requests(
    mut stream: TcpStream,
    service: &Arc<Service>,
    connection: &Arc<HttpConnection>,
) {
    _ = stream.set_nodelay(true);
    let respond = service_fn(|request| respond(request, service.clone(), connection.clone()));
    _ = http1::Builder::new()
        .header_read_timeout(None)
        .max_header_size(HEAD_MAX_BYTES)
        .max_headers(HEADERS_MAX)
        .max_buf_size(BUFFER_MAX_BYTES)
        // A vectored write to a closed socket raises SIGPIPE, which would end a C game.
        .writev(false)
        .serve_connection(TokioIo::new(&mut stream), respond)
        .await;
    // Closing with a refused body unread would reset the connection before the client saw the refusal.
    _ = stream.shutdown().await;
    _ = tokio::time::timeout(
        LINGER_TIME,
        tokio::io::copy(&mut stream, &mut tokio::io::sink()),
    )
    .await;
}

async fn respond(
    request: Request<Incoming>,
    service: Arc<Service>,
    connection: Arc<HttpConnection>,
) -> Result<HttpReply, Infallible> {
    let (head, body) = request.into_parts();
    if head.uri.path() != service.options.path {
        return Ok(Rejection::Path.reply());
    }
    // A refusal leaves the connection's clock running, so refused requests cannot keep it open.
    let agent = match service.screen(&head) {
        Verdict::Admitted(agent) => agent,
        Verdict::Answered(reply) => return Ok(reply),
    };
    connection.enter(ConnectionPhase::Working);
    Ok(service
        .serve(agent, head, body)
        .await
        .map(|content| tracked(content, connection)))
}

/// `content`, telling `connection` how the sending goes.
fn tracked(content: Content, connection: Arc<HttpConnection>) -> Content {
    let Content::Events(mut events) = content else {
        connection.enter(ConnectionPhase::Idle);
        return content;
    };
    connection.enter(ConnectionPhase::Streaming);
    let next = move |context: &mut Context<'_>| {
        let event = ready!(events.poll_next_unpin(context));
        connection.enter(if event.is_some() {
            ConnectionPhase::Streaming
        } else {
            ConnectionPhase::Idle
        });
        Poll::Ready(event)
    };
    Content::Events(stream::poll_fn(next).boxed())
}

/// It never reports its end ahead, even when empty. Hyper then waits for room in its buffer after
/// each response, so a client that sends without reading cannot make the buffer grow.
impl Body for Content {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let chunk = match self.get_mut() {
            Self::Whole(bytes) => Some(std::mem::take(bytes)).filter(|bytes| !bytes.is_empty()),
            Self::Events(events) => ready!(events.poll_next_unpin(context)),
        };
        Poll::Ready(chunk.map(|chunk| Ok(Frame::data(chunk))))
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Self::Events(_) => SizeHint::new(),
        }
    }
}
