//! A match's bearer tokens, and who each stands for. Only their hashes are kept.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::args::{Arg, MAX_SAFE_INTEGER, words};
use super::credential::Credential;
use super::observers::Grant;
use super::{Error, ErrorCode, Event, Game, Match, Millis, Seat};
use crate::data::{Tape, Value};
use crate::manifest::Manifest;
use crate::object;

/// How long a seat token waits to be claimed.
const CLAIM_MS: Millis = 120_000.0;

/// The credential number that no token has.
const NO_TOKEN: u64 = 0;

pub(crate) type Hash = [u8; 32];

/// The tokens of all of a host's matches.
pub(crate) type Registry = Arc<Mutex<HashMap<Hash, Arc<Credential>>>>;

pub(crate) fn hash(token: &str) -> Hash {
    Sha256::digest(token).into()
}

words! {
    /// What kind of caller a principal is.
    pub enum PrincipalKind {
        /// The owner of every seat of a team.
        Team = "team",
        /// The owner of one seat.
        Human = "human",
        /// The agent of one seat.
        Seat = "seat",
        /// Someone who may only watch.
        Spectator = "spectator",
        /// Someone who may only watch, with a grant and its delay.
        Observer = "observer",
    }
}

/// Who is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Principal {
    /// What kind of caller it is.
    pub kind: PrincipalKind,
    /// Its team, unless it only watches.
    pub team: Option<usize>,
    /// Its role, if it holds one seat.
    pub role: Option<usize>,
    /// The number of the token that it presented. Without one, the game vouches for it.
    pub credential: Option<u64>,
}

impl Principal {
    /// The owner of every seat of `team`.
    pub fn owner(team: usize) -> Self {
        Self {
            kind: PrincipalKind::Team,
            team: Some(team),
            role: None,
            credential: None,
        }
    }

    /// The agent of `seat`.
    pub fn agent(seat: Seat) -> Self {
        Self::of_seat(PrincipalKind::Seat, seat)
    }

    pub(super) fn of_seat(kind: PrincipalKind, seat: Seat) -> Self {
        Self {
            kind,
            team: Some(seat.team),
            role: Some(seat.role),
            credential: None,
        }
    }

    pub(super) fn watcher(kind: PrincipalKind) -> Self {
        Self {
            kind,
            team: None,
            role: None,
            credential: None,
        }
    }

    pub(crate) fn is_agent(self) -> bool {
        self.kind == PrincipalKind::Seat
    }

    /// If it holds just one.
    pub(crate) fn seat(self) -> Option<Seat> {
        Some(Seat {
            team: self.team?,
            role: self.role?,
        })
    }
}

pub(super) struct Token {
    hash: Hash,
    principal: Principal,
    credential: Arc<Credential>,
    /// For an observer: its owner and what it may see.
    pub observer: Option<(String, Grant)>,
}

pub(super) struct Tokens {
    /// By credential number.
    valid: HashMap<u64, Token>,
    numbers: HashMap<Hash, u64>,
    registry: Registry,
}

impl Tokens {
    pub fn new(registry: &Registry) -> Self {
        Self {
            valid: HashMap::new(),
            numbers: HashMap::new(),
            registry: Arc::clone(registry),
        }
    }

    /// Random, so that nobody can make up the principal of a token that they do not hold.
    fn unused_number(&self) -> Result<u64, Error> {
        loop {
            let number = u64::from_le_bytes(random_bytes()?) & MAX_SAFE_INTEGER;
            if number != NO_TOKEN && !self.valid.contains_key(&number) {
                return Ok(number);
            }
        }
    }

    pub fn observers(&self) -> impl Iterator<Item = &(String, Grant)> {
        self.valid
            .values()
            .filter_map(|token| token.observer.as_ref())
    }

    fn remove(&mut self, mut doomed: impl FnMut(&Token) -> bool) {
        for (_, token) in self.valid.extract_if(|_, token| doomed(token)) {
            self.numbers.remove(&token.hash);
            self.registry.lock().remove(&token.hash);
            token.credential.revoke();
        }
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        self.remove(|_| true);
    }
}

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| ErrorCode::Internal.because(format_args!("no random bytes: {error}")))?;
    Ok(bytes)
}

/// 32 characters, unless a command line could mistake them for an option.
pub(crate) fn spell_token(bytes: &[u8]) -> Option<String> {
    Some(BASE64_URL_SAFE_NO_PAD.encode(&bytes[..24])).filter(|token| !token.starts_with(['-', '_']))
}

pub(crate) fn random_token() -> Result<String, Error> {
    loop {
        if let Some(token) = spell_token(&random_bytes::<24>()?) {
            return Ok(token);
        }
    }
}

pub(crate) fn bad_token() -> Error {
    ErrorCode::BadToken.because("the token is revoked, expired or of another match")
}

impl<G: Game> Match<G> {
    pub(super) fn mint(
        &mut self,
        principal: Principal,
        lifetime: Option<Millis>,
        observer: Option<(String, Grant)>,
    ) -> Result<String, Error> {
        let (token, number, now) = (
            random_token()?,
            self.tokens.unused_number()?,
            self.host.clock.now(),
        );
        // Sweeping whenever the count doubles keeps minting linear.
        if self.tokens.valid.len().is_power_of_two() {
            self.tokens.remove(|token| !token.credential.is_live(now));
        }
        let (hash, tokens) = (hash(&token), &mut self.tokens);
        let principal = Principal {
            credential: Some(number),
            ..principal
        };
        let credential = Credential::new(
            principal,
            &self.mailbox,
            lifetime.map(|lifetime| now + lifetime),
        );
        tokens.registry.lock().insert(hash, Arc::clone(&credential));
        tokens.valid.insert(
            number,
            Token {
                hash,
                principal,
                credential,
                observer,
            },
        );
        tokens.numbers.insert(hash, number);
        Ok(token)
    }

    /// A token for the agent of `seat`, in place of any earlier one. It expires unless it is claimed in time.
    pub fn mint_seat_token(&mut self, seat: Seat) -> Result<String, Error> {
        let place = self.changeable(seat)?;
        self.revoke_seat(place, false);
        self.mint(Principal::agent(seat), Some(CLAIM_MS), None)
    }

    /// Who `token` stands for. This claims a seat token, which then lasts for the match.
    pub fn authenticate(&mut self, token: &str) -> Option<Principal> {
        let token = self
            .tokens
            .valid
            .get(self.tokens.numbers.get(&hash(token))?)?;
        token
            .credential
            .claim(self.host.clock.now())
            .then_some(token.principal)
    }

    pub(super) fn verify(&self, principal: Principal) -> Result<(), Error> {
        let Some(number) = principal.credential else {
            return Ok(());
        };
        let is_live = |token: &&Token| token.credential.is_live(self.host.clock.now());
        self.tokens
            .valid
            .get(&number)
            .filter(is_live)
            .filter(|token| token.principal == principal)
            .map(drop)
            .ok_or_else(bad_token)
    }

    /// Revokes the seat's agent, and with `humans` the tokens of its human owners too.
    pub(super) fn revoke_seat(&mut self, place: usize, humans: bool) {
        let seat = self.seats[place].seat;
        self.tokens.remove(|token| {
            token.principal.seat() == Some(seat) && (humans || token.principal.is_agent())
        });
        self.dismiss(|principal, at| at == place && humans && !principal.is_agent());
        self.dismiss_agent(place, |_| true);
    }

    /// Ends the calls of the seat's agents that `lost` picks, with their plan and their presence.
    pub(super) fn dismiss_agent(&mut self, place: usize, lost: impl Fn(Principal) -> bool) {
        self.dismiss(|principal, at| at == place && principal.is_agent() && lost(principal));
        let state = &mut self.seats[place];
        let occupant = &mut state.occupant;
        (
            occupant.sequence,
            occupant.agent_seen_at,
            occupant.agent_ready,
        ) = (None, None, false);
        self.guarded.events.push(Event::Status(state.seat));
    }

    /// Says whether the token was valid.
    pub(super) fn revoke_token(&mut self, token: &str) -> bool {
        let Some(principal) = self.authenticate(token) else {
            return false;
        };
        match principal.seat().and_then(|seat| self.place_of(seat).ok()) {
            Some(place) if principal.is_agent() => self.revoke_seat(place, false),
            _ => self.revoke_where(|token| token.principal == principal),
        }
        true
    }

    /// Observers still have frames to come, and an agent may read how its match ended.
    pub(super) fn revoke_at_end(&mut self) {
        // Open calls go on, so that a wait still learns the outcome.
        self.tokens
            .remove(|token| token.observer.is_none() && !token.credential.is_claimed());
    }

    pub(super) fn revoke_where(&mut self, doomed: impl Fn(&Token) -> bool) {
        let revoked: Vec<Principal> = self
            .tokens
            .valid
            .values()
            .filter(|token| doomed(token))
            .map(|token| token.principal)
            .collect();
        self.tokens.remove(doomed);
        self.dismiss(|principal, _| revoked.contains(&principal));
    }

    /// Ends the open calls and streams of callers that have lost their right to them.
    fn dismiss(&mut self, lost: impl Fn(Principal, usize) -> bool) {
        self.fail_calls(|call| lost(call.principal, call.place), &bad_token());
        self.end_streams(|stream| {
            stream
                .principal
                .is_some_and(|principal| lost(principal, stream.place))
        });
    }

    /// `{kind, match, team?, role?, credential?, grant?}`, with names.
    pub fn describe_principal(&self, principal: Principal) -> Tape {
        let Manifest { teams, roles, .. } = &*self.guarded.manifest;
        let observer = principal
            .credential
            .and_then(|number| self.tokens.valid.get(&number)?.observer.as_ref());
        object! {
            "kind" => principal.kind,
            "match" => &*self.id,
            "team" => principal.team.and_then(|team| teams.get_index(team)),
            "role" => principal.role.and_then(|role| roles.get_index(role)),
            "credential" => principal.credential,
            "grant" => observer.map(|(_, grant)| grant.describe(&self.guarded.manifest, &self.sides.teams)),
        }
    }

    /// The reverse of [`Self::describe_principal`]. One without a credential is nobody, and its calls are `bad_token`.
    pub fn read_principal(&self, described: Value<'_>) -> Result<Principal, Error> {
        let (given, manifest) = (
            Arg::from_game("Principal", Some(described)),
            &self.guarded.manifest,
        );
        let is_foreign = given
            .get("match")
            .optional(Arg::str)?
            .is_some_and(|id| id != &*self.id);
        let principal = match given.get("kind").word()? {
            PrincipalKind::Team => Principal::owner(given.get("team").name_in(&manifest.teams)?),
            kind @ (PrincipalKind::Human | PrincipalKind::Seat) => {
                Principal::of_seat(kind, given.seat(manifest)?)
            }
            kind => Principal::watcher(kind),
        };
        let presented = given
            .get("credential")
            .optional(Arg::count)?
            .filter(|_| !is_foreign);
        Ok(Principal {
            credential: Some(presented.unwrap_or(NO_TOKEN)),
            ..principal
        })
    }
}
