//! Which forms of response a client takes.

use hyper::header::{ACCEPT, HeaderMap, HeaderValue};

use crate::mcp::reply::Rejection;

/// A client without event streams gets no progress, and cannot be asked anything during a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accepted {
    JsonOnly,
    JsonAndEvents,
}

impl Accepted {
    /// It leaves `Accept` as the SDK insists on having it.
    pub fn take_from(headers: &mut HeaderMap) -> Result<Self, Rejection> {
        let accepted = match (
            takes(headers, "application/json"),
            takes(headers, "text/event-stream"),
        ) {
            (true, true) => Self::JsonAndEvents,
            (true, false) => Self::JsonOnly,
            (false, _) => return Err(Rejection::Accept),
        };
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        Ok(accepted)
    }
}

fn takes(headers: &HeaderMap, media_type: &str) -> bool {
    let covers = |range: &str| {
        let range = range
            .split(';')
            .next()
            .unwrap_or(range)
            .trim()
            .to_ascii_lowercase();
        let is_of_family =
            range.ends_with("/*") && media_type.starts_with(range.trim_end_matches('*'));
        range == media_type || range == "*/*" || is_of_family
    };
    let values = headers
        .get_all(ACCEPT)
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    !headers.contains_key(ACCEPT) || values.flat_map(|value| value.split(',')).any(covers)
}
