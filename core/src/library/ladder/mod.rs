//! The pool's entries play each other, and are rated. Any number of hosts may share that work.
//!
//! A host stores a pairing, plays it, and counts it in one commit that also deletes the pairing. So a match
//! whose host is killed is played by another, and of two hosts that play one match only the first counts it.

mod claims;
mod counting;
mod matchmaking;
mod pace;
mod pairing;
mod rating;
mod reading;
mod rests;
mod table;

pub(super) use claims::{Claim, Claims, Rules};
pub(super) use counting::{EntryResult, MatchResult, forget_entry};
pub(super) use matchmaking::{Matchmaker, ReadyMatch};
pub(super) use pace::Pace;
pub(super) use reading::Rankings;
