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
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use super::connections::{ConnectionGuard, ConnectionPhase, Connections, Expiry};
use crate::mcp::gate::Verdict;
use crate::mcp::reply::{Content, HttpReply, Rejection};
use crate::mcp::service::Service;
use crate::mcp::{HEAD_MAX_BYTES, HEADERS_MAX};
use crate::process::platform::spare_low_descriptors;

const BACKLOG: u32 = 4096;
const BUFFER_MAX_BYTES: usize = 64 << 10;
const ACCEPT_RETRY_TIME: Duration = Duration::from_millis(50);
const LINGER_TIME: Duration = Duration::from_secs(2);
const CROWDED_OUT: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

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
        let moved = stream.into_std().map(spare_low_descriptors);
        if let Ok(stream) = moved.and_then(TcpStream::from_std) {
            tokio::spawn(serve_connection(
                stream,
                service.clone(),
                Arc::new(connections.admit()),
            ));
        }
        // Lets a new connection send its token before later ones can displace it.
        tokio::task::yield_now().await;
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    service: Arc<Service>,
    connection: Arc<ConnectionGuard>,
) {
    // A request that has arrived is read first, since closing with it unread would reset the connection.
    let expiry = tokio::select! {
        biased;
        () = serve_requests(&mut stream, &service, &connection) => return,
        expiry = connection.expired() => expiry,
    };
    if expiry == Expiry::CrowdedOut {
        // A request that is on its way finds this as its response.
        _ = stream.try_write(CROWDED_OUT);
    }
}

async fn serve_requests(
    stream: &mut TcpStream,
    service: &Arc<Service>,
    connection: &Arc<ConnectionGuard>,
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
        .serve_connection(TokioIo::new(&mut *stream), respond)
        .await;
    // Closing with a refused body unread would reset the connection before the client saw the refusal.
    _ = stream.shutdown().await;
    _ = tokio::time::timeout(LINGER_TIME, tokio::io::copy(stream, &mut tokio::io::sink())).await;
}

async fn respond(
    request: Request<Incoming>,
    service: Arc<Service>,
    connection: Arc<ConnectionGuard>,
) -> Result<HttpReply, Infallible> {
    let (head, body) = request.into_parts();
    if !service.serves(head.uri.path()) {
        return Ok(Rejection::Path.reply());
    }
    // A refusal leaves the connection's clock running, so refused requests cannot keep it open.
    let caller = match service.screen(&head) {
        Verdict::Admitted(caller) => caller,
        Verdict::Answered(reply) => return Ok(reply),
    };
    if !connection.begin_work() {
        let mut reply = service.complete(
            service.sites.listed_origin(&head.headers),
            Rejection::Full.reply(),
        );
        reply
            .headers_mut()
            .insert(CONNECTION, HeaderValue::from_static("close"));
        return Ok(reply);
    }
    Ok(service
        .serve(caller, head, body)
        .await
        .map(|content| tracked(content, connection)))
}

/// `content`, telling `connection` how the sending goes.
fn tracked(content: Content, connection: Arc<ConnectionGuard>) -> Content {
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
