//! Text between an owner and their own agents. It is never stored, replayed or shown to a policy.

use unicode_normalization::UnicodeNormalization;

use super::args::Arg;
use super::bucket::Bucket;
use super::requests::Request;
use super::{Error, ErrorCode, Event, Game, Match, Seat};
use crate::data::Tape;
use crate::manifest::ChatMode;
use crate::object;
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

const MAX_UNREAD: usize = 20;
/// Normalising never shrinks text to less than this share of its bytes, so longer text is refused unread.
const MAX_BYTES_PER_CHAR: usize = 16;

/// Control characters and the marks that reorder text could disguise what a message says.
fn is_hidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn read_text(given: &Arg<'_>, max_chars: usize) -> Result<String, Error> {
    let fault = |code| {
        given.fault(
            code,
            format_args!("string (1 to {max_chars} characters, not blank, no control characters)"),
        )
    };
    let raw = Some(given.str()?).filter(|raw| raw.len() <= MAX_BYTES_PER_CHAR * max_chars);
    let text = raw.map(|raw| raw.nfc().collect::<String>()).filter(|text| utf16_len(text) <= max_chars);
    let text = text.ok_or_else(|| fault(SchemaCode::TooLong))?;
    let is_blank = text.chars().all(|character| character.is_whitespace() || character == '\u{feff}');
    if is_blank || text.chars().any(is_hidden) { Err(fault(SchemaCode::Pattern)) } else { Ok(text) }
}

impl<G: Game> Match<G> {
    fn chat_mode(&self) -> Result<&ChatMode, Error> {
        self.guarded
            .manifest
            .control
            .chat
            .as_ref()
            .ok_or_else(|| ErrorCode::ModeUnavailable.because("this game has no chat"))
    }

    /// `"all"`, or a list of roles.
    pub(super) fn read_roles(&self, given: &Arg<'_>) -> Result<Vec<usize>, Error> {
        let roles = &self.guarded.manifest.roles;
        if given.str() == Ok("all") { Ok((0..roles.len()).collect()) } else { given.names_in(roles) }
    }

    /// Queues `{text, ping?}` of `args` for the agents of these roles.
    pub(super) fn tell(&mut self, team: usize, roles: &[usize], args: &Arg<'_>) -> Result<(), Error> {
        let mode = self.chat_mode()?;
        let text = read_text(&args.get("text"), mode.max_tell_chars)?;
        let ping = args.get("ping").fitting_declared(mode.ping.as_ref())?;
        let places: Vec<usize> =
            roles.iter().map(|role| self.changeable(Seat { team, role: *role })).collect::<Result<_, _>>()?;
        // A seat with no owner of its own may be told by any of its team's.
        let is_open = places.iter().any(|place| self.seats[*place].owner().is_none());
        let mut tellers = self
            .seats
            .iter()
            .filter(|state| state.seat.team == team && (is_open || roles.contains(&state.seat.role)));
        if tellers.any(|state| state.owner().is_some_and(|owner| self.sees_beyond(owner, team))) {
            return Err(
                ErrorCode::Forbidden.because("this owner can see another team, and could pass that on")
            );
        } else if !self
            .tell_buckets
            .entry(team)
            .or_insert_with(|| Bucket::full(1.0, 5))
            .take(self.host.clock.now())
        {
            return Err(ErrorCode::RateLimited.because("too many messages to this team's agents"));
        }
        let message = object! { "from" => "owner", "tick" => self.tick, "text" => text, "ping" => ping };
        for place in places {
            let inbox = &mut self.seats[place].occupant.inbox;
            inbox.push_back(message.clone());
            inbox.drain(..inbox.len().saturating_sub(MAX_UNREAD));
        }
        self.resolve_waits();
        Ok(())
    }

    fn sees_beyond(&self, owner: &str, team: usize) -> bool {
        self.seats.iter().any(|state| state.seat.team != team && state.owner() == Some(owner))
            || self.tokens.observers().any(|(holder, grant)| holder == owner && grant.team.is_none())
    }

    /// An agent reads each message once.
    pub(super) fn take_messages(&mut self, request: Request) -> Option<Vec<Tape>> {
        let inbox = &mut self.seats[request.place].occupant.inbox;
        (request.principal.is_agent() && !inbox.is_empty()).then(|| inbox.drain(..).collect())
    }

    pub(super) fn say(&mut self, request: Request, args: &Arg<'_>) -> Result<Tape, Error> {
        if !request.principal.is_agent() {
            return Err(ErrorCode::Forbidden.because("only an agent may say"));
        }
        let text = read_text(&args.closed(&["text"])?.get("text"), self.chat_mode()?.max_say_chars)?;
        let state = &mut self.seats[request.place];
        if !state.say_bucket.take(self.host.clock.now()) {
            return Err(ErrorCode::RateLimited.because("too many messages to the owner"));
        }
        let said = object! { "role" => self.guarded.manifest.roles[state.seat.role], "tick" => self.tick, "text" => text };
        self.guarded.events.push(Event::Said(state.seat, said));
        Ok(object! { "ok" => true, "tick" => self.tick })
    }
}
