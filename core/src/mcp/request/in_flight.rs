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

/// A message that an open request listens for.
#[derive(PartialEq, Eq)]
pub enum FollowUp {
    /// The cancellation of the client's request with this id.
    Cancel(ClientSession, RequestId),
    /// The answer to our request with this id.
    Answer(ClientSession, RequestId),
}

#[derive(Default)]
struct OpenRequests {
    requests: usize,
    bytes: usize,
    listeners: Vec<(FollowUp, oneshot::Sender<ConsentAnswer>)>,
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

    /// Resolves to what another request of this credential sends as `follow_up`.
    pub fn listen(&self, follow_up: FollowUp) -> oneshot::Receiver<ConsentAnswer> {
        let (sender, receiver) = oneshot::channel();
        self.with_credential(|open| {
            open.listeners.retain(|(_, sender)| !sender.is_closed());
            open.listeners.push((follow_up, sender));
        });
        receiver
    }

    pub fn send(&self, follow_up: &FollowUp, value: ConsentAnswer) {
        self.with_credential(|open| {
            for (_, sender) in open
                .listeners
                .extract_if(.., |(awaited, _)| awaited == follow_up)
            {
                _ = sender.send(value);
            }
        });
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
