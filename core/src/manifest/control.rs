//! The ways in which a game lets a seat be driven, each with its limits.

use serde_json::json;

use super::pace::Pace;
use super::signal_limits::read_signal_limits;
use super::{MAX_SAY_CHARS, MAX_TELL_CHARS, SignalLimits, TICK_MAX, defaults};
use crate::limits::{self, POLICY_RUNTIMES, PolicyLimits, Runtime};
use crate::schema::Schema;
use crate::schema::cursor::Cursor;
use crate::schema::names::{KnownMembers, is_misspelt};
use crate::schema::read::NodeReader;

const MODES: &[&str] = &[
    "intents", "sequence", "policy", "stream", "practice", "pool", "ladder", "chat", "pausable",
    "signals", "turns",
];

/// `manifest.control`. A mode that is `None` is not offered.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    /// Intents sent one call at a time.
    pub intents: IntentMode,
    /// Intents planned for later ticks.
    pub sequence: Option<SequenceMode>,
    /// Agent-written code that plays the seat.
    pub policy: Option<PolicyLimits>,
    /// Observations pushed, and intents taken, at tick rate.
    pub stream: Option<StreamMode>,
    /// Headless matches against built-in bots.
    pub practice: Option<PracticeLimits>,
    /// Published policies that play in other people's matches.
    pub pool: Option<PoolMode>,
    /// The pool's entries play each other, and are rated.
    pub ladder: Option<LadderMode>,
    /// Messages between a seat's owner and that owner's agent.
    pub chat: Option<ChatMode>,
    /// The match may stand still while an agent is away.
    pub pausable: Option<PauseMode>,
    /// Requests between teammates.
    pub signals: Option<SignalLimits>,
    /// The game waits for its seats to move, and has no pace of its own.
    pub turns: Option<TurnMode>,
}

/// The bounds of a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TurnMode {
    /// How long a human or an agent may think, in wall-clock seconds, or `None` for no end.
    pub seconds_per_move: Option<f64>,
}

/// Each seat's token bucket for intents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntentMode {
    /// The refill rate.
    pub per_second: f64,
    /// The bucket's size.
    pub burst: u32,
}

/// The bounds of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequenceMode {
    /// The most steps in one plan.
    pub max_steps: u32,
    /// How far ahead the last step may be.
    pub max_ticks_ahead: u32,
    /// The fewest ticks between two steps.
    pub min_spacing_ticks: u32,
}

/// The bounds of a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StreamMode {
    /// The most observations per second of game time.
    pub max_hz: f64,
    /// The most intents that a seat may send in one tick.
    pub intents_per_tick: u32,
}

/// The bounds of practice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PracticeLimits {
    /// The longest match.
    pub max_ticks: u32,
    /// The most matches that one principal may run at once.
    pub concurrent: u32,
    /// The most games of one comparison.
    pub max_games: u32,
}

/// The ladder has no bounds of its own. A host says how it is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LadderMode;

/// The bounds of the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolMode {
    /// The most policies that one principal may publish.
    pub max_published_per_principal: u32,
}

/// The bounds of chat.
#[derive(Clone, Debug, PartialEq)]
pub struct ChatMode {
    /// The longest message from the owner.
    pub max_tell_chars: usize,
    /// The longest reply from the agent.
    pub max_say_chars: usize,
    /// What the owner can attach to a message, such as a point on the map.
    pub ping: Option<Schema>,
}

/// The bounds of a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PauseMode {
    /// The longest pause in wall-clock seconds, or `None` for no end.
    pub max_pause_seconds: Option<u32>,
}

/// What `control` says about signals. They are checked against it even if another mode is at fault.
#[derive(Clone, Copy, Default)]
pub(super) struct SignalMode {
    pub written: bool,
    pub limits: Option<SignalLimits>,
}

/// Whether `control` has `turns`, before it is read. `None` if a fault may hide that.
pub(super) fn has_turns(at: &Cursor<'_>) -> Option<bool> {
    let Some(control) = at.value else {
        return (!at.misspelt).then_some(false);
    };
    let modes = control.as_object()?;
    if modes.contains_key("turns") {
        return Some(true);
    }
    (!is_misspelt("turns", modes, MODES)).then_some(false)
}

pub(super) fn read_control(
    at: &Cursor<'_>,
    pace: Pace,
    has_vocabulary: bool,
) -> (Option<Control>, SignalMode) {
    let mut signal_mode = SignalMode::default();
    // To leave out `control` or `control.intents` is to leave out each of its members.
    let empty = json!({});
    let at = at.or_written_as(&empty);
    let control = at.members(MODES).and_then(|modes| {
        let intents = read_intent_mode(&modes.get("intents").or_written_as(&empty));
        let sequence = modes.get("sequence").optional(read_sequence);
        let policy = modes.get("policy").optional(|at| read_policy(at, pace));
        let stream = modes.get("stream").optional(|at| read_stream(at, pace));
        let practice = read_with_policy(&modes, "practice", read_practice);
        let pool = read_with_policy(&modes, "pool", read_pool);
        let ladder = modes.get("ladder").optional(|at| {
            at.require(modes.get("pool").is_written(), "needs control.pool");
            at.members(&[]).map(|_| LadderMode)
        });
        let chat = modes.get("chat").optional(read_chat);
        let pausable = modes.get("pausable").optional(read_pause);
        let turns = modes.get("turns").optional(read_turns);
        let at = modes.get("signals");
        at.require(
            at.is_written() || !has_vocabulary,
            "is required, since the manifest has signals",
        );
        let signals = at.optional(read_signal_limits);
        signal_mode = SignalMode {
            written: at.is_written(),
            limits: signals.flatten(),
        };
        Some(Control {
            intents: intents?,
            sequence: sequence?,
            policy: policy?,
            stream: stream?,
            practice: practice?,
            pool: pool?,
            ladder: ladder?,
            chat: chat?,
            pausable: pausable?,
            signals: signals?,
            turns: turns?,
        })
    });
    (control, signal_mode)
}

fn read_with_policy<T>(
    modes: &KnownMembers<'_>,
    name: &'static str,
    read_mode: fn(&Cursor<'_>) -> Option<T>,
) -> Option<Option<T>> {
    modes.get(name).optional(|at| {
        at.require(modes.get("policy").is_written(), "needs control.policy");
        read_mode(at)
    })
}

fn read_intent_mode(at: &Cursor<'_>) -> Option<IntentMode> {
    let members = at.members(&["perSecond", "burst"])?;
    let per_second = members
        .get("perSecond")
        .or(defaults::INTENTS_PER_SECOND, |at| at.number(0.01..=1000.0));
    let burst = members
        .get("burst")
        .or(defaults::INTENT_BURST, |at| at.integer(1..=10_000));
    Some(IntentMode {
        per_second: per_second?,
        burst: burst?,
    })
}

fn read_sequence(at: &Cursor<'_>) -> Option<SequenceMode> {
    let members = at.members(&["maxSteps", "maxTicksAhead", "minSpacingTicks"])?;
    let steps = members
        .get("maxSteps")
        .or(defaults::SEQUENCE_STEPS, |at| at.integer(1..=10_000));
    let ahead = members
        .get("maxTicksAhead")
        .or(defaults::SEQUENCE_TICKS_AHEAD, |at| {
            at.integer(0..=TICK_MAX)
        });
    let spacing = members
        .get("minSpacingTicks")
        .or(defaults::SEQUENCE_SPACING_TICKS, |at| {
            at.integer(1..=TICK_MAX)
        });
    Some(SequenceMode {
        max_steps: steps?,
        max_ticks_ahead: ahead?,
        min_spacing_ticks: spacing?,
    })
}

fn read_policy(at: &Cursor<'_>, pace: Pace) -> Option<PolicyLimits> {
    let members = at.members(&[
        "runtimes",
        "hz",
        "msPerCall",
        "memoryBytes",
        "maxArtifactBytes",
        "maxIntentsPerCall",
        "maxLogLines",
        "maxLogLineBytes",
    ])?;
    let default = PolicyLimits::default();
    let runtimes = members.get("runtimes").or(default.runtimes, read_runtimes);
    let hz = pace.read_rate(&members.get("hz"), default.hz);
    let ms_per_call = members
        .get("msPerCall")
        .or(default.ms_per_call, |at| at.integer(limits::MS_PER_CALL));
    let memory_bytes = members
        .get("memoryBytes")
        .or(default.memory_bytes, |at| at.integer(limits::MEMORY_BYTES));
    let max_artifact_bytes = members
        .get("maxArtifactBytes")
        .or(default.max_artifact_bytes, |at| {
            at.integer(limits::MAX_ARTIFACT_BYTES)
        });
    let max_intents_per_call = members
        .get("maxIntentsPerCall")
        .or(default.max_intents_per_call, |at| {
            at.integer(limits::MAX_INTENTS_PER_CALL)
        });
    let max_log_lines = members.get("maxLogLines").or(default.max_log_lines, |at| {
        at.integer(limits::MAX_LOG_LINES)
    });
    let max_log_line_bytes = members
        .get("maxLogLineBytes")
        .or(default.max_log_line_bytes, |at| {
            at.integer(limits::MAX_LOG_LINE_BYTES)
        });
    Some(PolicyLimits {
        runtimes: runtimes?,
        hz: hz?,
        ms_per_call: ms_per_call?,
        fuel: None,
        memory_bytes: memory_bytes?,
        max_artifact_bytes: max_artifact_bytes?,
        max_intents_per_call: max_intents_per_call?,
        max_log_lines: max_log_lines?,
        max_log_line_bytes: max_log_line_bytes?,
    })
}

fn read_runtimes(at: &Cursor<'_>) -> Option<Vec<Runtime>> {
    let names = POLICY_RUNTIMES.map(Runtime::as_str);
    let chosen = at
        .non_empty()?
        .selection(Some(names.as_slice()), "a runtime")?;
    chosen
        .into_iter()
        .map(|index| POLICY_RUNTIMES.get(index).copied())
        .collect()
}

fn read_stream(at: &Cursor<'_>, pace: Pace) -> Option<StreamMode> {
    let members = at.members(&["maxHz", "intentsPerTick"])?;
    let max_hz = pace.read_rate(&members.get("maxHz"), *limits::HZ.end());
    let intents_per_tick = members
        .get("intentsPerTick")
        .or(defaults::STREAM_INTENTS_PER_TICK, |at| at.integer(1..=1000));
    Some(StreamMode {
        max_hz: max_hz?,
        intents_per_tick: intents_per_tick?,
    })
}

fn read_practice(at: &Cursor<'_>) -> Option<PracticeLimits> {
    let members = at.members(&["maxTicks", "concurrent", "maxGames"])?;
    let max_ticks = members
        .get("maxTicks")
        .or(defaults::PRACTICE_TICKS, |at| at.integer(1..=10_000_000));
    let concurrent = members
        .get("concurrent")
        .or(defaults::PRACTICE_CONCURRENT, |at| at.integer(1..=64));
    let max_games = members
        .get("maxGames")
        .or(defaults::PRACTICE_GAMES, |at| at.integer(2..=100_000));
    Some(PracticeLimits {
        max_ticks: max_ticks?,
        concurrent: concurrent?,
        max_games: max_games?,
    })
}

fn read_pool(at: &Cursor<'_>) -> Option<PoolMode> {
    let members = at.members(&["maxPublishedPerPrincipal"])?;
    Some(PoolMode {
        max_published_per_principal: members
            .get("maxPublishedPerPrincipal")
            .or(defaults::PUBLISHED_PER_PRINCIPAL, |at| at.integer(1..=1000))?,
    })
}

fn read_chat(at: &Cursor<'_>) -> Option<ChatMode> {
    let members = at.members(&["maxTellChars", "maxSayChars", "ping"])?;
    let tell = members
        .get("maxTellChars")
        .or(defaults::TELL_CHARS, |at| at.integer(1..=MAX_TELL_CHARS));
    let say = members
        .get("maxSayChars")
        .or(defaults::SAY_CHARS, |at| at.integer(1..=MAX_SAY_CHARS));
    let ping = members.get("ping").optional(|at| NodeReader::ROOT.node(at));
    Some(ChatMode {
        max_tell_chars: tell?,
        max_say_chars: say?,
        ping: ping?,
    })
}

fn read_pause(at: &Cursor<'_>) -> Option<PauseMode> {
    let members = at.members(&["maxPauseSeconds"])?;
    Some(PauseMode {
        max_pause_seconds: members
            .get("maxPauseSeconds")
            .optional(|at| at.integer(1..=604_800))?,
    })
}

fn read_turns(at: &Cursor<'_>) -> Option<TurnMode> {
    let members = at.members(&["secondsPerMove"])?;
    Some(TurnMode {
        seconds_per_move: members
            .get("secondsPerMove")
            .optional(|at| at.number(0.01..=604_800.0))?,
    })
}
