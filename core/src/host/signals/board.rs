//! The signals of a whole match.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::addressing::recipients;
use super::signal::{Signal, SignalUpdate, refused};
use super::team_board::{SavedTeamBoard, TeamBoard};
use crate::control::intents::{Refusal, check_intent};
use crate::data::{Emit, Members, Tape, Unpacked, Value, Writer};
use crate::manifest::{
    Manifest, SIGNAL_INTENT, SIGNAL_LIMIT_BOUNDS, SIGNAL_UPDATE_INTENT, SignalLimits,
};
use crate::model::{Arg, Error, ErrorCode, Seat, Word};
use crate::object;

/// The signals of one match: a board for each team.
#[derive(Clone)]
pub struct SignalBoard {
    manifest: Arc<Manifest>,
    /// `None` when signals are off.
    limits: Option<SignalLimits>,
    /// By manifest team; `None` for those that do not take part.
    teams: Vec<Option<TeamBoard>>,
}

/// The boards as a snapshot holds them, by manifest team.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedBoards(Vec<Option<SavedTeamBoard>>);

/// Whether `intent` is for the board rather than the game.
pub fn is_signal_intent(manifest: &Manifest, intent: Value<'_>) -> bool {
    manifest.signals.is_some()
        && matches!(
            intent.get("kind").and_then(Value::as_str),
            Some(SIGNAL_INTENT | SIGNAL_UPDATE_INTENT)
        )
}

impl Emit for SignalLimits {
    fn emit(&self, out: &mut Writer) {
        let members = object! {
            "perSecond" => self.per_second,
            "burst" => self.burst,
            "maxOpen" => self.max_open,
            "ttlTicks" => self.ttl_ticks,
            "keepTicks" => self.keep_ticks,
        };
        members.emit(out);
    }
}

/// A match may narrow the manifest's limits, and never widen them.
fn narrowed(declared: SignalLimits, given: &Arg<'_>) -> Result<SignalLimits, Error> {
    let bounds = SIGNAL_LIMIT_BOUNDS;
    let int = |key, least: &u32, most: u32| {
        given
            .get(key)
            .int((*least).into()..=most.into())
            .map(|value| value as u32)
    };
    Ok(SignalLimits {
        per_second: given
            .get("perSecond")
            .number(*bounds.per_second.start()..=declared.per_second)?,
        burst: int("burst", bounds.burst.start(), declared.burst)?,
        max_open: int("maxOpen", bounds.max_open.start(), declared.max_open)?,
        ttl_ticks: int("ttlTicks", bounds.ttl_ticks.start(), declared.ttl_ticks)?,
        keep_ticks: int("keepTicks", bounds.keep_ticks.start(), declared.keep_ticks)?,
    })
}

impl SignalBoard {
    /// Empty boards for `teams`. `limits` are the manifest's or narrower, or `null` for off.
    pub fn new(
        manifest: &Arc<Manifest>,
        teams: &[usize],
        limits: Value<'_>,
    ) -> Result<Self, Error> {
        let declared = manifest
            .control
            .signals
            .ok_or_else(|| ErrorCode::ModeUnavailable.because("the manifest has no signals"))?;
        let limits = match limits.unpack() {
            Unpacked::Null => None,
            _ => Some(narrowed(
                declared,
                &Arg::from_game("SignalLimits", Some(limits)),
            )?),
        };
        let empty = TeamBoard::new(manifest.roles.len(), limits.unwrap_or(declared));
        let teams = (0..manifest.teams.len())
            .map(|team| teams.contains(&team).then(|| empty.clone()))
            .collect();
        Ok(Self {
            manifest: Arc::clone(manifest),
            limits,
            teams,
        })
    }

    /// The manifest that the board serves.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// The limits in force; `None` when signals are off.
    pub fn limits(&self) -> Option<SignalLimits> {
        self.limits
    }

    /// Checks a `signal` or `signal_update` intent of `seat`, and carries it out.
    pub fn apply(&mut self, seat: Seat, intent: Value<'_>, tick: u64) -> Result<(), Refusal> {
        check_intent(&self.manifest, seat.role, intent)?;
        self.carry_out(seat, intent, tick)
    }

    /// For an intent that has passed `check_intent`.
    pub(crate) fn carry_out(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        tick: u64,
    ) -> Result<(), Refusal> {
        let board = self.teams.get_mut(seat.team).and_then(Option::as_mut);
        let (Some(limits), Some(signals), Some(board)) =
            (self.limits, &self.manifest.signals, board)
        else {
            return Err(refused("disabled"));
        };
        let text = |key| intent.get(key).and_then(Value::as_str);
        if text("kind") == Some(SIGNAL_INTENT)
            && let Some(request) = intent.get("signal")
        {
            let recipients = recipients(&self.manifest, signals, seat.role, request)?;
            return board.send(
                seat.role,
                request,
                recipients,
                tick,
                limits,
                self.manifest.tick_rate,
            );
        }
        match (
            text("kind"),
            text("id"),
            text("update").and_then(SignalUpdate::named),
        ) {
            (Some(SIGNAL_UPDATE_INTENT), Some(id), Some(update)) => {
                board.update(seat.role, id, update, tick)
            }
            _ => Err(refused("unsupported")),
        }
    }

    /// Expires and removes signals. It runs right after each step of the game.
    pub fn advance(&mut self, tick: u64) {
        let keep_ticks = self.limits.map_or(0, |limits| limits.keep_ticks.into());
        for board in self.teams.iter_mut().flatten() {
            board.advance(tick, keep_ticks);
        }
    }

    fn board_of(&self, team: usize) -> Option<&TeamBoard> {
        self.teams.get(team)?.as_ref()
    }

    fn describe(&self, team: usize, is_wanted: impl Fn(&Signal) -> bool) -> Vec<Tape> {
        let signals = self.board_of(team).into_iter().flat_map(TeamBoard::signals);
        signals
            .filter(|signal| is_wanted(signal))
            .map(|signal| signal.describe(&self.manifest))
            .collect()
    }

    /// `{inbox, sent}` of `seat`.
    pub fn seat(&self, seat: Seat) -> impl Emit + use<> {
        SeatSignals {
            inbox: self.describe(seat.team, |signal| signal.is_to(seat.role)),
            sent: self.describe(seat.team, |signal| signal.is_from(seat.role)),
        }
    }

    /// The whole board of `team`.
    pub fn team(&self, team: usize) -> impl Emit + use<> {
        self.describe(team, |_| true)
    }

    /// Counts the changes that concern `seat`.
    pub fn version(&self, seat: Seat) -> u64 {
        self.board_of(seat.team)
            .and_then(|board| board.version(seat.role))
            .unwrap_or(0)
    }

    /// A match's `own` board, if it has one, with the signals that were `saved`.
    pub(crate) fn restored(
        own: Option<&Self>,
        saved: Option<&SavedBoards>,
    ) -> Result<Option<Self>, Error> {
        let misfit = || ErrorCode::Invalid.because("the snapshot's signals do not fit this match");
        match (own, saved) {
            (None, None) => Ok(None),
            (Some(own), Some(saved)) => own.with_saved(saved).map(Some).ok_or_else(misfit),
            _ => Err(misfit()),
        }
    }

    pub(crate) fn save(&self) -> SavedBoards {
        SavedBoards(
            self.teams
                .iter()
                .map(|board| board.as_ref().map(TeamBoard::save))
                .collect(),
        )
    }

    /// A copy with the saved signals. `None` if they do not fit these teams and this manifest.
    pub(crate) fn with_saved(&self, SavedBoards(saved): &SavedBoards) -> Option<Self> {
        // Only the teams that play have boards, so a manifest may have gained others.
        if saved.iter().flatten().count() != self.teams.iter().flatten().count() {
            return None;
        }
        let mut saved = saved.iter().flatten();
        let max_signals =
            self.limits.map_or(0, |limits| limits.max_open as usize) * self.manifest.roles.len();
        let mut teams = Vec::new();
        for own in &self.teams {
            teams.push(match own {
                Some(own) => Some(own.with_saved(&self.manifest, saved.next()?, max_signals)?),
                None => None,
            });
        }
        Some(Self {
            manifest: Arc::clone(&self.manifest),
            limits: self.limits,
            teams,
        })
    }
}

struct SeatSignals {
    inbox: Vec<Tape>,
    sent: Vec<Tape>,
}

impl Emit for SeatSignals {
    fn emit(&self, out: &mut Writer) {
        Members(&[("inbox", &self.inbox), ("sent", &self.sent)]).emit(out);
    }
}
