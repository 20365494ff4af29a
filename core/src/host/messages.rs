//! The seat's calls and the owner's controls, as closed messages for a game's own transport.

use super::args::{Arg, words};
use super::bucket::Bucket;
use super::control::Answer;
use super::mandate::{Mandate, Scope};
use super::requests::Request;
use super::tokens::bad_token;
use super::{Error, ErrorCode, Game, Match, Principal, PrincipalKind, Reply, Seat};
use crate::data::{Emit, Tape, Value};
use crate::object;

/// The longest message, as text. It has room for the largest artifact in base64.
pub const MESSAGE_MAX_BYTES: usize = 1 << 20;
const MAX_SEQ: u64 = i32::MAX as u64;

words! {
    enum Op {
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

impl Op {
    /// The members that it needs, and those that it may have.
    fn members(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Call => [&["role", "method"], &["args"]],
            Self::Stream => [&["role", "everyTicks"], &[]],
            Self::Mandate => [&["role", "mandate"], &[]],
            Self::Scopes => [&["role", "scopes"], &[]],
            Self::Controller => [&["role", "controller"], &[]],
            Self::ResolveApproval => [&["role", "id", "approve"], &[]],
            Self::Mint => [&["role"], &[]],
            Self::Tell => [&["roles", "text"], &["ping"]],
        }
    }
}

/// Only the closed code of an error goes out.
pub(super) fn envelope(seq: u64, result: Result<Tape, Error>) -> Tape {
    match result.map_err(Error::for_agent) {
        Ok(data) => object! { "op" => "result", "seq" => seq, "ok" => true, "data" => data },
        Err(error) => {
            object! { "op" => "result", "seq" => seq, "ok" => false, "code" => error.code.as_str() }
        }
    }
}

/// The answer to `message` from a match that can no longer be asked.
pub fn refuse_message(message: Option<Value<'_>>, error: Error) -> Tape {
    envelope(
        seq_of(&Arg::from_agent("Message", message)).unwrap_or(0),
        Err(error),
    )
}

fn seq_of(message: &Arg<'_>) -> Option<u64> {
    message.get("seq").int(0..=MAX_SEQ).ok()
}

impl<G: Game> Match<G> {
    /// Answers `{op, seq, …}` from `principal` with `{op: "result", seq, ok, data | code}`. A
    /// `message` of `None` stands for one that could not be read.
    ///
    /// A stream that the message opens pushes under the id in its result's `data.stream`.
    pub fn handle_message(&mut self, principal: Principal, message: Option<Value<'_>>) -> Reply {
        self.answer_message(principal, &Arg::from_agent("Message", message))
            .unwrap_or_else(|error| Reply::Now(refuse_message(message, error)))
    }

    fn answer_message(&mut self, principal: Principal, message: &Arg<'_>) -> Result<Reply, Error> {
        let seq = seq_of(message);
        // A message comes from outside the game, so nobody but a token's holder may send one.
        principal.credential.ok_or_else(bad_token)?;
        self.verify(principal)?;
        let team = principal
            .team
            .ok_or_else(|| ErrorCode::Forbidden.because("the caller may only watch"))?;
        // Keyed without the credential, so that minting more tokens buys no more calls.
        let bucket = self
            .message_buckets
            .entry((principal.is_agent(), team, principal.role))
            .or_insert_with(|| Bucket::full(20.0, 40));
        if !bucket.take(self.host.clock.now()) {
            return Err(ErrorCode::RateLimited.because("too many messages"));
        }
        let (op, roles) = seq
            .and(self.read_message(principal, message).ok())
            .ok_or_else(|| ErrorCode::BadMessage.because("malformed"))?;
        if principal.is_agent() && !matches!(op, Op::Call | Op::Stream) {
            return Err(ErrorCode::Forbidden.because("only the seat's owner may do this"));
        }
        let requests: Vec<Request> = roles
            .iter()
            .map(|role| self.request(principal, Seat { team, role: *role }, seq))
            .collect::<Result<_, _>>()?;
        let request = *requests
            .first()
            .ok_or_else(|| ErrorCode::BadMessage.because("no role"))?;
        self.serve(request, |this| this.carry_out(request, op, &roles, message))
    }

    fn read_message(
        &self,
        principal: Principal,
        message: &Arg<'_>,
    ) -> Result<(Op, Vec<usize>), Error> {
        let op: Op = message.get("op").word()?;
        let [required, optional] = op.members();
        message.closed(&[&["op", "seq"], required, optional].concat())?;
        required
            .iter()
            .try_for_each(|member| message.get(member).value().map(drop))?;
        let roles = match (op, principal.role) {
            (Op::Tell, Some(own))
                if principal.kind != PrincipalKind::Team
                    && message.get("roles").str() == Ok("all") =>
            {
                vec![own]
            }
            (Op::Tell, _) => self.read_roles(&message.get("roles"))?,
            _ => vec![message.get("role").name_in(&self.guarded.manifest.roles)?],
        };
        Ok((op, roles))
    }

    fn carry_out(
        &mut self,
        request: Request,
        op: Op,
        roles: &[usize],
        message: &Arg<'_>,
    ) -> Answer {
        let (seat, manifest) = (self.seats[request.place].seat, &self.guarded.manifest);
        match op {
            Op::Call => {
                let method = message
                    .get("method")
                    .word()
                    .map_err(|_| ErrorCode::BadMessage.because("no such method"))?;
                return self.dispatch(request, method, message.get("args").raw());
            }
            Op::Stream => {
                return self
                    .stream_for(request, &message.get("everyTicks"))
                    .map(Some);
            }
            Op::ResolveApproval => return self.resolve_approval(request, message),
            Op::Mint => {
                let token = self.mint_seat_token(seat)?;
                return Ok(Some(
                    object! { "role" => self.guarded.manifest.roles[seat.role], "token" => token },
                ));
            }
            Op::Mandate => {
                self.set_mandate(seat, Mandate::read(manifest, &message.get("mandate"))?)?
            }
            Op::Scopes => {
                self.set_scopes(seat, Scope::read_list(manifest, &message.get("scopes"))?)?
            }
            Op::Controller => self.set_controller(seat, message.get("controller").word()?, None)?,
            Op::Tell => self.tell(seat.team, roles, message)?,
        }
        Ok(Some(().to_tape()))
    }
}
