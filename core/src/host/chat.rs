//! Text between an owner and their own agents. It is never stored, replayed or shown to a policy.

use unicode_normalization::UnicodeNormalization;

use super::args::Arg;
use super::bucket::Bucket;
use super::requests::Request;
use super::{Error, ErrorCode, Event, Game, Match, Millis, Seat};
use crate::data::Tape;
use crate::manifest::{ChatMode, Manifest};
use crate::object;
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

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
    let text = raw
        .map(|raw| raw.nfc().collect::<String>())
        .filter(|text| utf16_len(text) <= max_chars);
    let text = text.ok_or_else(|| fault(SchemaCode::TooLong))?;
    let is_blank = text
        .chars()
        .all(|character| character.is_whitespace() || character == '\u{feff}');
    if is_blank || text.chars().any(is_hidden) {
        Err(fault(SchemaCode::Pattern))
    } else {
        Ok(text)
    }
}

fn chat_mode(manifest: &Manifest) -> Result<&ChatMode, Error> {
    manifest
        .control
        .chat
        .as_ref()
        .ok_or_else(|| ErrorCode::ModeUnavailable.because("this game has no chat"))
}

pub(crate) fn tell_bucket() -> Bucket {
    Bucket::full(1.0, 5)
}

pub(crate) fn say_bucket() -> Bucket {
    Bucket::full(0.5, 3)
}

pub(crate) fn spend(bucket: &mut Bucket, now: Millis) -> Result<(), Error> {
    if bucket.take(now) {
        Ok(())
    } else {
        Err(ErrorCode::RateLimited.because("too many messages"))
    }
}

pub(crate) fn muted() -> Error {
    ErrorCode::Forbidden.because("this owner can see another team, and could pass that on")
}

/// What an owner has to tell.
pub(crate) struct Telling {
    pub text: String,
    pub ping: Option<Tape>,
}

impl Telling {
    /// From the members `text` and `ping`.
    pub fn read(manifest: &Manifest, args: &Arg<'_>) -> Result<Self, Error> {
        let mode = chat_mode(manifest)?;
        let text = read_text(&args.get("text"), mode.max_tell_chars)?;
        Ok(Self {
            text,
            ping: args.get("ping").fitting_declared(mode.ping.as_ref())?,
        })
    }

    pub fn message(&self, tick: u64) -> Tape {
        object! { "from" => "owner", "tick" => tick, "text" => self.text, "ping" => self.ping }
    }
}

/// The text of an agent's `say`.
pub(crate) fn read_said(
    manifest: &Manifest,
    args: &Arg<'_>,
    from_agent: bool,
) -> Result<String, Error> {
    if !from_agent {
        return Err(ErrorCode::Forbidden.because("only an agent may say"));
    }
    read_text(
        &args.closed(&["text"])?.get("text"),
        chat_mode(manifest)?.max_say_chars,
    )
}

impl<G: Game> Match<G> {
    /// `"all"`, or a list of roles.
    pub(super) fn read_roles(&self, given: &Arg<'_>) -> Result<Vec<usize>, Error> {
        let roles = &self.guarded.manifest.roles;
        if given.str() == Ok("all") {
            Ok((0..roles.len()).collect())
        } else {
            given.names_in(roles)
        }
    }

    /// Queues `{text, ping?}` of `args` for the agents of these roles.
    pub(super) fn tell(
        &mut self,
        team: usize,
        roles: &[usize],
        args: &Arg<'_>,
    ) -> Result<(), Error> {
        let told = Telling::read(&self.guarded.manifest, args)?;
        let places: Vec<usize> = roles
            .iter()
            .map(|role| self.changeable(Seat { team, role: *role }))
            .collect::<Result<_, _>>()?;
        // A seat with no owner of its own may be told by any of its team's.
        let is_open = places
            .iter()
            .any(|place| self.seats[*place].owner().is_none());
        let mut tellers = self.seats.iter().filter(|state| {
            state.seat.team == team && (is_open || roles.contains(&state.seat.role))
        });
        if tellers.any(|state| {
            state
                .owner()
                .is_some_and(|owner| self.sees_beyond(owner, team))
        }) {
            return Err(muted());
        }
        spend(
            self.tell_buckets.entry(team).or_insert_with(tell_bucket),
            self.host.clock.now(),
        )?;
        places.into_iter().for_each(|place| {
            self.seats[place]
                .occupant
                .desk
                .deliver(told.message(self.tick))
        });
        self.resolve_waits();
        Ok(())
    }

    pub(super) fn sees_beyond(&self, owner: &str, team: usize) -> bool {
        self.seats
            .iter()
            .any(|state| state.seat.team != team && state.owner() == Some(owner))
            || self
                .tokens
                .observers()
                .any(|(holder, grant)| holder == owner && grant.team.is_none())
    }

    pub(super) fn take_messages(&mut self, request: Request) -> Option<Vec<Tape>> {
        request
            .principal
            .is_agent()
            .then(|| self.seats[request.place].occupant.desk.take_messages())?
    }

    pub(super) fn say(&mut self, request: Request, args: &Arg<'_>) -> Result<Tape, Error> {
        let text = read_said(&self.guarded.manifest, args, request.principal.is_agent())?;
        let state = &mut self.seats[request.place];
        spend(&mut state.say_bucket, self.host.clock.now())?;
        let said = object! { "role" => self.guarded.manifest.roles[state.seat.role], "tick" => self.tick, "text" => text };
        self.guarded.events.push(Event::Said(state.seat, said));
        Ok(object! { "ok" => true, "tick" => self.tick })
    }
}
