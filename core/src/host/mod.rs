//! Runs matches: who plays each seat, what they may see, and what reaches the game.
//!
//! The game owns the thread and the clock. Its callbacks run only inside a call that it made, and
//! listeners are fed from [`Match::take_events`] afterwards, with the match unlocked.
//!
//! The game uses the methods of [`Match`]. Agents and owners reach a seat through [`Match::call`].
//! [`crate::wire`] has the same in JSON.

mod auth;
mod calls;
mod context;
mod determinism;
mod entry;
mod exclusive;
#[cfg(test)]
mod fixtures;
mod game;
mod holds;
mod intents;
mod journal;
mod library_link;
mod matches;
mod outcomes;
mod pending_source;
mod played;
mod policy;
mod practice;
mod records;
mod replay;
mod reports;
mod review;
mod save_file;
mod seats;
pub(crate) mod series;
mod setup;
mod signals;
mod snapshot;
mod stepwise;
mod tick;
mod turns;
mod waits;
mod watch;

pub use auth::{MatchTokens, TokenSeconds};
pub use calls::StreamInterval;
pub use determinism::Divergence;
pub use entry::Host;
#[doc(hidden)]
pub use exclusive::Exclusive;
#[doc(hidden)]
pub use game::RecordedValue;
pub use game::{Applied, Game, IntentContext, IntentRow, ResumedBot, SeatInfo, Setup};
pub use holds::{Paused, PausedSeat, Readiness, ReadinessState, ReadyCheck, SeatPause};
pub use matches::{Match, Pace, Practice, SavedMatch, Series};
pub use outcomes::{MatchResult, Placement, Side, Standings};
pub use records::{Uncounted, UncountedReason};
pub use replay::{Checkpoint, PauseReason, Playback, PlaybackState, ReplayReader};
pub use reports::{CommanderRef, MatchInfo, SeatRow, SeatStatus, SeatToMove};
pub use setup::{
    Alliances, Assignment, BotSeat, CheckpointCount, HostConfig, MatchConfig, NamedAlliances,
    ObserverGrant, ObserverPolicy, Persistence, PolicyChoice, ReadySeconds, RoundDeadline,
    TickInterval, ViewHz, WhenPolicyFails, merge_match_options,
};
pub use signals::{SignalBoard, is_signal_intent};
pub use watch::{ObserverFrame, ViewBody, ViewMessage};

pub use crate::control::briefing::{PageNumber, SkillRequest, TopicRequest};
pub use crate::control::calls::{
    Baseline, CallResult, ComparisonRequest, ComparisonResult, EventKinds, LadderCall,
    LadderRequest, LadderStanding, LadderStatus, LobbyStart, LobbyState, MatchStarted, MessageData,
    MessageError, MessageOutcome, MessageResult, Method, MintedToken, ObserveRequest, Observed,
    OwnLadderMatch, PracticeEnd, PracticeFailure, PracticeFault, PracticePlayed, PracticePolicy,
    PracticeRequest, PracticeResult, PracticeSeed, PreviousMatch, Reply, Review, ReviewInterval,
    ReviewPart, ReviewRequest, ReviewRow, ReviewedIntent, SayResult, SeatCall, SequenceAccepted,
    SequenceRefusal, SequenceRefused, SequenceRequest, SequenceResult, SequenceStep, StartInfo,
    StartsWhen, StreamOpened, TickRange, Ticket, Timestamp, WaitRequest, WaitResult, WaitSeconds,
    Withdrawn, You,
};
pub use crate::control::chat::{AgentText, CommanderSaid, OwnerMessage, OwnerText, Said};
pub use crate::control::events::{
    Channel, Consent, ConsentingAgent, Event, Push, SignIn, Trace, Warning,
};
pub use crate::control::inbox::{ApprovalDecision, Wake};
pub use crate::control::intents::{Ack, IntentBatch, Refusal};
pub use crate::control::mail::{Alarm, PollNotifier};
pub use crate::control::policy::{
    ActivationError, Approval, ApprovalStatus, AwaitingApproval, Base, ChangeKind, ChangeResult,
    Deployed, PolicyFailure, PolicySource, PolicyStats, PolicyStatus, Proposal, Published,
    Rejections, artifact_hash, policy_limits,
};
pub use crate::control::principal::{Principal, PrincipalKind};
pub use crate::control::settings::{Autonomy, Mandate, Scope, SeatSettings, WhenAbsent};
pub use crate::model::{
    Bounded, ByTeam, Controller, Error, ErrorCode, GameError, GameResult, Invalid, Millis,
    NamedSeat, Outcome, RoleName, Seat, Source, Standing, TeamName, Word,
};

// What the library and the wire layer build on.
pub(crate) use crate::control::policy::BuiltPolicy;
pub(crate) use auth::NO_TOKEN;
pub(crate) use calls::{LaterAnswer, SeatMessage};
pub(crate) use library_link::{FinishedMatch, LibraryLink, OnPlayedGame};
pub(crate) use matches::{
    PracticeOrigin, ProbeGame, SeriesPlan, SeriesRuns, conclude_comparison, start_comparison,
};
pub(crate) use pending_source::{PendingSource, PracticeAuthor, fetched_policy};
pub(crate) use played::{PlayedGame, Reviewer, SeatJournal};
pub(crate) use practice::{PracticeRuns, admit_practice};
pub(crate) use replay::{Chunk, Entries, RecordedReplay};
#[cfg(test)]
pub(crate) use replay::{ReplayEntryJson, ReplayHead, ResumeReason};
pub(crate) use reports::MatchSummary;
pub(crate) use review::{ReviewSource, Reviews};
pub(crate) use seats::SeatedCommander;
pub(crate) use setup::read_alliances;
#[cfg(test)]
pub(crate) use signals::SignalEntry;
pub(crate) use stepwise::SLICE as PRACTICE_SLICE;
pub(crate) use watch::stream_mode;
