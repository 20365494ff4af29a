//! Requests that come through a game's own HTTP server, in plain types.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use futures::StreamExt;
use http_body_util::Full;
use hyper::Request;
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

use crate::mcp::gate::Verdict;
use crate::mcp::gate::sites::share_with;
use crate::mcp::reply::{Content, HttpReply, Rejection};
use crate::mcp::request::in_flight::RequestPermit;
use crate::mcp::service::Service;
use crate::mcp::{HEAD_MAX_BYTES, HEADERS_MAX};

/// A request without its body. It has no `Debug`, which would print the token.
#[derive(Clone)]
pub struct RequestHead {
    /// Such as `POST`.
    pub method: String,
    /// A path, or a whole URL, whose host counts if no header names one.
    pub uri: String,
    /// Names and values as received, repeats included.
    pub headers: Vec<(String, String)>,
}

/// The whole response to a request whose body need not be read: an error, or 204 for a preflight.
#[derive(Clone, Debug)]
pub struct HttpRefusal {
    /// The HTTP status.
    pub status: u16,
    /// Names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// A JSON-RPC error, or nothing.
    pub body: Vec<u8>,
}

/// A response comes as one `Head`, any number of `Chunk`s and one `End`, even if it is cut short.
#[derive(Clone, Debug)]
pub enum ResponsePart {
    /// It has a `content-length` unless the body is an event stream or empty.
    Head {
        /// The HTTP status.
        status: u16,
        /// Names, in lower case, and values.
        headers: Vec<(String, String)>,
    },
    /// Bytes of the body, to be sent without waiting for more.
    Chunk(Vec<u8>),
    /// The response is over.
    End,
}

/// A request under way. Dropping it cancels the request.
#[must_use = "dropping an exchange cancels its request"]
pub struct Exchange(AbortHandle);

impl Drop for Exchange {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl RequestHead {
    /// Applies the limits that the listener's parser has.
    fn parse(&self) -> Result<Parts, Rejection> {
        let header_bytes: usize = self
            .headers
            .iter()
            .map(|(name, value)| name.len() + value.len())
            .sum();
        if self.headers.len() > HEADERS_MAX || self.uri.len() + header_bytes > HEAD_MAX_BYTES {
            return Err(Rejection::HeadTooLarge);
        }
        let mut request = Request::builder().method(&*self.method).uri(&self.uri);
        let has_host = self
            .headers
            .iter()
            .any(|(name, _)| name.eq_ignore_ascii_case("host"));
        for (name, value) in &self.headers {
            // Node lists HTTP/2's pseudo-headers among the others.
            match name.strip_prefix(':') {
                None => request = request.header(name, value),
                Some("authority") if !has_host => request = request.header("host", value),
                Some(_) => {}
            }
        }
        Ok(request
            .body(())
            .map_err(|_| Rejection::BadHead)?
            .into_parts()
            .0)
    }
}

impl From<HttpReply> for HttpRefusal {
    fn from(reply: HttpReply) -> Self {
        let body = match reply.body() {
            Content::Whole(body) => body.to_vec(),
            Content::Events(_) => Vec::new(),
        };
        Self {
            status: reply.status().as_u16(),
            headers: headers_of(&reply),
            body,
        }
    }
}

/// A body that a game's own server is reading. It counts against its token's limits until it is dropped.
pub struct Upload {
    permit: RequestPermit,
    origin: Option<HeaderValue>,
}

impl Upload {
    /// Counts `bytes` more. After a refusal, stop reading.
    pub fn charge(&mut self, bytes: usize) -> Result<(), HttpRefusal> {
        self.permit
            .charge(bytes)
            .map_err(|rejection| share_with(self.origin.clone(), rejection.reply()).into())
    }

    /// The response to a body that broke off, or came too slowly.
    pub fn incomplete(&self) -> HttpRefusal {
        share_with(self.origin.clone(), Rejection::BodyIncomplete.reply()).into()
    }
}

pub(in crate::mcp) fn admit(service: &Service, head: &RequestHead) -> Result<Upload, HttpRefusal> {
    let head = head.parse().map_err(Rejection::reply)?;
    let origin = service.sites.listed_origin(&head.headers);
    match service.screen(&head) {
        Verdict::Answered(reply) => Err(reply.into()),
        Verdict::Admitted(caller) => match service.in_flight.admit(caller) {
            Ok(permit) => Ok(Upload { permit, origin }),
            Err(rejection) => Err(share_with(origin, rejection.reply()).into()),
        },
    }
}

pub(in crate::mcp) fn handle(
    runtime: &Handle,
    service: Arc<Service>,
    head: RequestHead,
    body: Vec<u8>,
    sink: Box<dyn FnMut(ResponsePart) + Send>,
) -> Exchange {
    let mut response = ResponseSender {
        sink,
        has_begun: false,
    };
    let task = runtime.spawn(async move {
        let reply = match head.parse().map(|head| (service.screen(&head), head)) {
            Ok((Verdict::Admitted(caller), head)) => {
                service.serve(caller, head, Full::from(body)).await
            }
            Ok((Verdict::Answered(reply), _)) => reply,
            Err(rejection) => rejection.reply(),
        };
        response.begin(&reply);
        if let Content::Events(mut events) = reply.into_body() {
            while let Some(event) = events.next().await {
                response.send(ResponsePart::Chunk(event.into()));
            }
        }
    });
    Exchange(task.abort_handle())
}

fn headers_of(reply: &HttpReply) -> Vec<(String, String)> {
    let length = match reply.body() {
        Content::Whole(body) if !body.is_empty() => {
            Some(("content-length".into(), body.len().to_string()))
        }
        _ => None,
    };
    let headers = reply.headers().iter();
    let headers =
        headers.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
    headers.chain(length).collect()
}

/// Ends the response when dropped, so that a game's server is never left waiting.
struct ResponseSender {
    sink: Box<dyn FnMut(ResponsePart) + Send>,
    has_begun: bool,
}

impl ResponseSender {
    /// Sends all of `reply` but its events.
    fn begin(&mut self, reply: &HttpReply) {
        self.has_begun = true;
        self.send(ResponsePart::Head {
            status: reply.status().as_u16(),
            headers: headers_of(reply),
        });
        if let Content::Whole(body) = reply.body()
            && !body.is_empty()
        {
            self.send(ResponsePart::Chunk(body.to_vec()));
        }
    }

    fn send(&mut self, part: ResponsePart) {
        // This also runs during a drop, where a second panic would end the process.
        _ = catch_unwind(AssertUnwindSafe(|| (self.sink)(part)));
    }
}

impl Drop for ResponseSender {
    fn drop(&mut self) {
        if !self.has_begun {
            self.begin(&Rejection::Closed.reply());
        }
        self.send(ResponsePart::End);
    }
}
