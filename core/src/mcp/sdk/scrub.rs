//! Rewrites the SDK's errors, which quote URIs, names, header values and rejected JSON.
//!
//! Only an error's code is kept, so a new text in a later SDK cannot echo anything either.

use hyper::StatusCode;
use hyper::body::Bytes;
use rmcp::model::{ErrorCode, ErrorData, RequestId};
use serde::Deserialize;

use crate::mcp::reply::{self, HttpReply, Rejection};

/// The one text of our own that passes through the SDK.
pub const NOT_SERVED: &str = "Nothing is served at this URI";

#[derive(Deserialize)]
struct SdkResponse {
    error: Option<ErrorData>,
}

/// The SDK's whole response to the request `id`, made safe to send.
pub fn scrub(status: StatusCode, body: Bytes, id: Option<&RequestId>) -> HttpReply {
    match (serde_json::from_slice(&body), status) {
        (Ok(SdkResponse { error: None }), _) => reply::json(status, body),
        (Ok(SdkResponse { error: Some(error) }), _) => reply::error(status, id, &reworded(error)),
        (_, StatusCode::ACCEPTED) => reply::empty(status, &[]),
        // The SDK's other errors are plain text.
        (_, StatusCode::NOT_ACCEPTABLE) => Rejection::Accept.reply_to(id),
        (_, StatusCode::UNSUPPORTED_MEDIA_TYPE) => Rejection::ContentType.reply_to(id),
        (_, StatusCode::BAD_REQUEST) => Rejection::Version.reply_to(id),
        _ => Rejection::Internal.reply_to(id),
    }
}

fn reworded(
    ErrorData {
        code,
        message,
        data,
        ..
    }: ErrorData,
) -> ErrorData {
    let text = match code {
        _ if message == NOT_SERVED => NOT_SERVED,
        ErrorCode::PARSE_ERROR => "The message has a lone surrogate or is nested too deeply",
        ErrorCode::INVALID_REQUEST => {
            "The message is not a valid MCP request, or contradicts its headers"
        }
        ErrorCode::METHOD_NOT_FOUND => "The server has no such method, or its params are malformed",
        ErrorCode::INVALID_PARAMS => {
            "The params are invalid. From revision 2026-07-28 on, their _meta must hold \
             io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities"
        }
        ErrorCode::HEADER_MISMATCH => {
            "MCP-Protocol-Version, Mcp-Method or Mcp-Name is missing, repeated or differs from the body"
        }
        // A client picks another version from the data: its own, and those that we have.
        ErrorCode::UNSUPPORTED_PROTOCOL_VERSION => {
            return ErrorData::new(code, "Unsupported protocol version", data);
        }
        _ => "Internal error",
    };
    ErrorData::new(code, text, None)
}
