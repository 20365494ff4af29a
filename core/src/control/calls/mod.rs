//! The calls that an agent or an owner can make, and their results.
//!
//! A new call is a [`Method`], a [`SeatCall`] and a [`CallResult`]. The compiler then names each place
//! that has to handle it.

mod comparison;
mod ladder;
mod lobby_state;
mod method;
mod practice;
mod request;
mod result;
mod review;
mod sequence;
mod totals;
mod wait;

pub use super::game_events::EventKinds;
pub use comparison::{Baseline, ComparisonRequest, ComparisonResult};
pub use ladder::{
    LadderCall, LadderRequest, LadderStanding, LadderStatus, OwnLadderMatch, Withdrawn,
};
pub(crate) use lobby_state::LobbySeat;
pub use lobby_state::{
    LobbyStart, LobbyState, PreviousMatch, StartInfo, StartsWhen, Timestamp, You,
};
pub use method::Method;
pub use practice::{
    PracticeEnd, PracticeFailure, PracticeFault, PracticePlayed, PracticePolicy, PracticeRequest,
    PracticeResult, PracticeSeed,
};
pub(crate) use request::{CallRequest, resolve_detail, unknown_detail};
pub use request::{ObserveRequest, SeatCall};
pub(crate) use result::Answer;
pub use result::{
    CallResult, MatchStarted, MessageData, MessageError, MessageOutcome, MessageResult,
    MintedToken, Observed, Reply, SayResult, StreamOpened, Ticket,
};
pub use review::{
    Review, ReviewInterval, ReviewPart, ReviewRequest, ReviewRow, ReviewedIntent, TickRange,
};
pub use sequence::{
    SequenceAccepted, SequenceRefusal, SequenceRefused, SequenceRequest, SequenceResult,
    SequenceStep,
};
pub use totals::{ErrorInGame, PolicyCost, PolicyTotals, WinCounts};
pub(crate) use wait::{LONGEST_WAIT_MS, admit_wait};
pub use wait::{WaitRequest, WaitResult, WaitSeconds};
