//! Each credential's open requests: bounds them, and lets a later message reach one.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::RequestId;
use tokio::sync::oneshot;

use super::session::ClientSession;
use crate::agents::ConsentAnswer;
use crate::mcp::BODY_MAX_BYTES;
use crate::mcp::reply::Rejection;

/// The most bytes of body that one credential's open requests may add up to.
const OPEN_BODIES_MAX_BYTES: usize = 4 * BODY_MAX_BYTES;

/// A request of one client, or of ours to it.
pub type RequestName = (ClientSession, RequestId);

/// Open requests that wait for a later message about some request.
#[derive(Default)]
struct Listeners<T>(Vec<(RequestName, oneshot::Sender<T>)>);

impl<T: Copy> Listeners<T> {
    fn add(&mut self, request: RequestName) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        self.0.retain(|(_, sender)| !sender.is_closed());
        self.0.push((request, sender));
        receiver
    }

    fn tell(&mut self, request: &RequestName, news: T) {
        for (_, sender) in self.0.extract_if(.., |(awaited, _)| awaited == request) {
            _ = sender.send(news);
        }
    }
}

#[derive(Default)]
struct OpenRequests {
    requests: usize,
    bytes: usize,
    cancellations: Listeners<()>,
    answers: Listeners<ConsentAnswer>,
}

/// Holds an entry for a credential only while it has a request open.
pub struct InFlight {
    requests_max: usize,
    credentials: Mutex<HashMap<String, OpenRequests>>,
}

/// Counts one request as open for its credential, until it is dropped.
pub struct RequestPermit {
    table: Arc<InFlight>,
    credential: String,
    bytes: usize,
}

impl InFlight {
    pub fn new(requests_max: usize) -> Arc<Self> {
        Arc::new(Self {
            requests_max,
            credentials: Mutex::default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.credentials.lock().is_empty()
    }

    pub fn admit(self: &Arc<Self>, credential: String) -> Result<RequestPermit, Rejection> {
        let mut credentials = self.credentials.lock();
        let open = credentials.entry(credential.clone()).or_default();
        if open.requests >= self.requests_max {
            return Err(Rejection::TooManyRequests);
        }
        open.requests += 1;
        Ok(RequestPermit {
            table: self.clone(),
            credential,
            bytes: 0,
        })
    }
}

impl RequestPermit {
    fn with_credential<T>(&self, work: impl FnOnce(&mut OpenRequests) -> T) -> T {
        work(
            self.table
                .credentials
                .lock()
                .get_mut(&self.credential)
                .expect("a permit keeps its entry"),
        )
    }

    /// Counts `bytes` more of this request's body.
    pub fn charge(&mut self, bytes: usize) -> Result<(), Rejection> {
        self.bytes += bytes;
        let total = self.with_credential(|open| {
            open.bytes += bytes;
            open.bytes
        });
        if self.bytes > BODY_MAX_BYTES {
            Err(Rejection::BodyTooLarge)
        } else if total > OPEN_BODIES_MAX_BYTES {
            Err(Rejection::TooManyRequests)
        } else {
            Ok(())
        }
    }

    /// Resolves once another request of this credential has cancelled `request`.
    pub fn on_cancel(&self, request: RequestName) -> oneshot::Receiver<()> {
        self.with_credential(|open| open.cancellations.add(request))
    }

    pub fn cancel(&self, request: &RequestName) {
        self.with_credential(|open| open.cancellations.tell(request, ()));
    }

    /// Resolves once another request of this credential has answered our `question`.
    pub fn on_answer(&self, question: RequestName) -> oneshot::Receiver<ConsentAnswer> {
        self.with_credential(|open| open.answers.add(question))
    }

    pub fn answer(&self, question: &RequestName, answer: ConsentAnswer) {
        self.with_credential(|open| open.answers.tell(question, answer));
    }
}

impl Drop for RequestPermit {
    fn drop(&mut self) {
        let mut credentials = self.table.credentials.lock();
        let Some(open) = credentials.get_mut(&self.credential) else {
            return;
        };
        open.requests -= 1;
        open.bytes -= self.bytes;
        if open.requests == 0 {
            credentials.remove(&self.credential);
        }
    }
}
