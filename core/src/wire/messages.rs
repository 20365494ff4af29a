//! A seat's calls and its owner's controls, as closed messages for a game's own transport.

use std::sync::Arc;

use super::encode;
use super::match_commands::{owner_text, roles};
use super::seat_calls::read_call;
use super::shape::{Shape, shapes};
use crate::control::calls::{MessageResult, Reply};
use crate::control::inbox::ApprovalDecision;
use crate::control::principal::{Principal, PrincipalKind};
use crate::control::settings::{Mandate, Scope};
use crate::data::{Tape, Value};
use crate::host::{Game, Match, SeatMessage, stream_mode};
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode, Seat, words};

/// The longest message, as text. It has room for the largest artifact in base64.
pub const MESSAGE_MAX_BYTES: usize = 1 << 20;
const MAX_SEQ: u64 = i32::MAX as u64;

words! {
    pub(crate) enum Op {
        Call = "call",
        Stream = "stream",
        Mandate = "mandate",
        Scopes = "scopes",
        Controller = "controller",
        ResolveApproval = "resolveApproval",
        Mint = "mint",
        Tell = "tell",
    }
}

shapes! {
    const CALL = CallMessage {
        Required role: "string",
        Required method: "Method",
        Optional args: "object",
    }

    const STREAM = StreamMessage {
        Required role: "string",
        Required everyTicks: "number",
    }

    const MANDATE = MandateMessage {
        Required role: "string",
        Required mandate: "Mandate",
    }

    const SCOPES = ScopesMessage {
        Required role: "string",
        Required scopes: "readonly Scope[]",
    }

    const CONTROLLER = ControllerMessage {
        Required role: "string",
        Required controller: "Controller",
    }

    const RESOLVE_APPROVAL = ResolveApprovalMessage {
        Required role: "string",
        Required id: "string",
        Required approve: "boolean",
    }

    const MINT = MintMessage {
        Required role: "string",
    }

    const TELL = TellMessage {
        Required roles: "readonly string[] | 'all'",
        Required text: "string",
        Optional ping: "unknown",
    }
}

impl Op {
    /// The members of its message, besides `op` and `seq`.
    pub(crate) fn shape(self) -> &'static Shape {
        match self {
            Self::Call => &CALL,
            Self::Stream => &STREAM,
            Self::Mandate => &MANDATE,
            Self::Scopes => &SCOPES,
            Self::Controller => &CONTROLLER,
            Self::ResolveApproval => &RESOLVE_APPROVAL,
            Self::Mint => &MINT,
            Self::Tell => &TELL,
        }
    }
}

/// What says where a message goes.
struct MessageHead {
    seq: u64,
    op: Op,
    roles: Vec<usize>,
}

/// Answers `{op, seq, …}` from `principal` with `{op: "result", seq, ok, data | code}`. A
/// `message` of `None` stands for one that could not be read.
///
/// A stream that the message opens pushes under the id in its result's `data.stream`.
pub fn handle_message<G: Game>(
    played: &mut Match<G>,
    principal: Principal,
    message: Option<Value<'_>>,
) -> Reply<Tape> {
    match answer(played, principal, &Arg::from_agent("Message", message)) {
        Ok(reply) => reply.map(|result| encode(&result)),
        Err(error) => Reply::Now(refuse_message(message, error)),
    }
}

/// The answer to `message` from a match that can no longer be asked.
#[doc(hidden)]
pub fn refuse_message(message: Option<Value<'_>>, error: Error) -> Tape {
    // A message whose number cannot be read is answered under 0.
    let seq = read_seq(&Arg::from_agent("Message", message)).unwrap_or(0);
    encode(&MessageResult::new(seq, Err(error)))
}

fn answer<G: Game>(
    played: &mut Match<G>,
    principal: Principal,
    message: &Arg<'_>,
) -> Result<Reply, Error> {
    let team = played.admit_message(principal)?;
    let head = read_head(played.manifest(), principal, message)
        .map_err(|_| ErrorCode::BadMessage.because("malformed"))?;
    if principal.is_agent() && !matches!(head.op, Op::Call | Op::Stream) {
        return Err(ErrorCode::Forbidden.because("only the seat's owner may do this"));
    }
    let seats: Vec<Seat> = head.roles.iter().map(|&role| Seat { team, role }).collect();
    let body = read_body(played.manifest(), head.op, message);
    played.serve_message(principal, head.seq, &seats, body)
}

fn read_seq(message: &Arg<'_>) -> Result<u64, Error> {
    message.get("seq").int(0..=MAX_SEQ)
}

fn read_head(
    manifest: &Manifest,
    principal: Principal,
    message: &Arg<'_>,
) -> Result<MessageHead, Error> {
    let (seq, op): (_, Op) = (read_seq(message)?, message.get("op").word()?);
    message.closed(&[&["op", "seq"], op.shape().members].concat())?;
    for member in op.shape().required_members() {
        message.get(member).value()?;
    }
    let is_for_all = message.get("roles").raw().and_then(Value::as_str) == Some("all");
    let roles = match (op, principal.role) {
        // The holder of one seat means all that they hold.
        (Op::Tell, Some(own)) if is_for_all && principal.kind != PrincipalKind::Team => vec![own],
        (Op::Tell, _) => roles(manifest, &message.get("roles"))?,
        _ => vec![message.get("role").name_in(&manifest.roles)?],
    };
    Ok(MessageHead { seq, op, roles })
}

fn read_body(manifest: &Manifest, op: Op, message: &Arg<'_>) -> Result<SeatMessage, Error> {
    Ok(match op {
        Op::Call => {
            let method = message
                .get("method")
                .word()
                .map_err(|_| ErrorCode::BadMessage.because("no such method"))?;
            SeatMessage::Call(Arc::new(read_call(
                manifest,
                method,
                message.get("args").raw(),
            )))
        }
        Op::Stream if message.get("everyTicks").count() == Ok(0) => SeatMessage::CloseStream,
        Op::Stream => {
            stream_mode(manifest)?;
            SeatMessage::OpenStream(message.get("everyTicks").bounded()?)
        }
        Op::Mandate => SeatMessage::Mandate(Mandate::read(manifest, &message.get("mandate"))?),
        Op::Scopes => SeatMessage::Scopes(Scope::read_list(manifest, &message.get("scopes"))?),
        Op::Controller => SeatMessage::Controller(message.get("controller").word()?),
        Op::ResolveApproval => SeatMessage::Decision(ApprovalDecision {
            id: message.get("id").str()?.into(),
            approve: message.get("approve").bool()?,
        }),
        Op::Mint => SeatMessage::MintSeatToken,
        Op::Tell => SeatMessage::Tell(owner_text(manifest, message)?),
    })
}
