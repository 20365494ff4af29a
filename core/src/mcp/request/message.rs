//! Reads a body once, and takes a tool's arguments out of it.
//!
//! The SDK makes several trees of whatever it is given and refuses lone surrogates. So the arguments
//! stay on a tape, and it gets only the small envelope around them.

use hyper::body::Bytes;
use rmcp::model::RequestId;

use crate::data::{DataError, Emit, Tape, Unpacked, Value};
use crate::mcp::reply::Rejection;
use crate::object;

const ENVELOPE_MAX_BYTES: usize = 64 << 10;
/// Beyond it a tape rounds integers, and the response would carry another id.
const ID_MAX: f64 = ((1u64 << 53) - 1) as f64;

/// One JSON-RPC request, notification or response.
pub struct Message {
    pub id: Option<RequestId>,
    /// The message, with `{}` for a tool's arguments.
    envelope: Tape,
    /// The text of `envelope`.
    pub json: Bytes,
    pub arguments: Option<Tape>,
}

impl Message {
    pub fn parse(body: &[u8]) -> Result<Self, Rejection> {
        let whole = Tape::parse(body).map_err(|error| match error {
            DataError::TooDeep(_) => Rejection::TooDeep,
            _ => Rejection::NotJson,
        })?;
        let root = whole.root();
        if root.as_array().is_some() {
            return Err(Rejection::Batch);
        }
        let is_message = root.get("jsonrpc").and_then(Value::as_str) == Some("2.0")
            && ["method", "result", "error"]
                .into_iter()
                .any(|member| root.get(member).is_some());
        if !is_message {
            return Err(Rejection::NotMessage);
        }
        let id = root
            .get("id")
            .map(|id| request_id(id).ok_or(Rejection::NotMessage))
            .transpose()?;
        let (envelope, arguments) = match split_arguments(root) {
            Some((envelope, arguments)) => (envelope, Some(arguments)),
            None => (whole, None),
        };
        let json = envelope
            .root()
            .to_json_within(ENVELOPE_MAX_BYTES)
            .ok_or(Rejection::EnvelopeTooLarge)?;
        Ok(Self {
            id,
            envelope,
            json: json.into(),
            arguments,
        })
    }

    /// The value under these nested keys.
    pub fn at(&self, path: &[&str]) -> Option<Value<'_>> {
        path.iter()
            .try_fold(self.envelope.root(), |value, key| value.get(key))
    }

    pub fn method(&self) -> Option<&str> {
        self.at(&["method"])?.as_str()
    }

    pub fn is_response(&self) -> bool {
        self.at(&["method"]).is_none()
    }

    /// The tool that this request calls.
    pub fn tool(&self) -> Option<&str> {
        let is_call = self.id.is_some() && self.method() == Some("tools/call");
        self.at(&["params", "name"]).filter(|_| is_call)?.as_str()
    }

    /// The request that this notification cancels.
    pub fn cancelled_request(&self) -> Option<RequestId> {
        let is_cancellation = self.method() == Some("notifications/cancelled");
        request_id(
            self.at(&["params", "requestId"])
                .filter(|_| is_cancellation)?,
        )
    }
}

fn split_arguments(root: Value<'_>) -> Option<(Tape, Tape)> {
    let params = root.get("params")?;
    let given = params.get("arguments")?;
    // Some clients send no arguments as `null`, and some pass on the text that the model wrote.
    let arguments = match given.unpack() {
        Unpacked::Null => object! {},
        Unpacked::String(text) if matches!(text.as_str(), "" | "null") => object! {},
        Unpacked::String(text) => Tape::parse(text.as_bytes()).ok()?,
        _ => given.to_tape(),
    };
    arguments.root().as_object()?;
    let params = Tape::overlay(params, object! { "arguments" => object! {} }.root());
    Some((
        Tape::overlay(root, object! { "params" => params }.root()),
        arguments,
    ))
}

fn request_id(id: Value<'_>) -> Option<RequestId> {
    match id.as_f64() {
        Some(number) => (number.fract() == 0.0 && number.abs() <= ID_MAX)
            .then_some(RequestId::Number(number as i64)),
        None => id.as_str().map(|text| RequestId::String(text.into())),
    }
}
