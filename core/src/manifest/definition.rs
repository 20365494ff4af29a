//! A checked manifest, and the questions that a host asks of it.

use indexmap::{IndexMap, IndexSet};

use super::{Control, IntentDef, ObservationScope, Signals, Skill, Topic};
use crate::schema::Schema;

/// A game's declaration. Every collection is in the order written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// The game's name in URIs and skill names.
    pub id: String,
    /// The game's own version.
    pub version: String,
    /// The game's name for people.
    pub title: String,
    /// The rules that every seat reads first.
    pub doc: String,
    /// Ticks per second of game time.
    pub tick_rate: f64,
    /// The sides that a match can have.
    pub teams: IndexSet<String>,
    /// The seats of each team.
    pub roles: IndexSet<String>,
    /// The codes with which the game can refuse an intent.
    pub errors: IndexSet<String>,
    /// The built-in bots, weakest first.
    pub opponents: IndexSet<String>,
    /// The briefing of each role, by index into `roles`.
    pub role_docs: Vec<String>,
    /// Briefing pages that agents fetch on demand.
    pub topics: IndexMap<String, Topic>,
    /// The intents by kind, in the same order as the variants of `intent_schema`.
    pub intents: IndexMap<String, IntentDef>,
    /// Any intent: a union tagged `kind`.
    pub intent_schema: Schema,
    /// What a seat sees.
    pub observation: Schema,
    /// The parts of an observation that can be shown in full or summarised.
    pub observation_scope: Option<ObservationScope>,
    /// What a team's human client sees.
    pub view: Schema,
    /// What a spectator of the whole match sees.
    pub observer: Option<Schema>,
    /// What a team is told after the match.
    pub report: Schema,
    /// What a seat is told once, at the start.
    pub match_data: Option<Schema>,
    /// What a seat is told before the match.
    pub lobby: Option<Schema>,
    /// An owner's guidance to an agent.
    pub directive: Schema,
    /// An owner's house rules, which the game enforces.
    pub limits: Option<Schema>,
    /// One game event. It has `tick` and `kind`.
    pub event: Schema,
    /// The values of the event's `kind`.
    pub(super) event_kinds: Names,
    /// The choices made when a match is created.
    pub match_options: Option<Schema>,
    /// The game's own Agent Skills.
    pub skills: Vec<Skill>,
    /// The ways in which a seat can be driven.
    pub control: Control,
    /// The requests that teammates can send each other. Present exactly when `control.signals` is.
    pub signals: Option<Signals>,
    /// The JSON that all of this was read from.
    pub json: serde_json::Value,
}

/// Distinct names, in declaration order.
pub type Names = IndexSet<String>;

impl Manifest {
    /// The kinds of event.
    pub fn event_kinds(&self) -> &Names {
        &self.event_kinds
    }

    /// The schema of a member, by its name in JSON. For `intents` it is the union of all intents.
    pub fn schema_of(&self, member: &str) -> Option<&Schema> {
        match member {
            "intents" => Some(&self.intent_schema),
            "observation" => Some(&self.observation),
            "view" => Some(&self.view),
            "report" => Some(&self.report),
            "directive" => Some(&self.directive),
            "event" => Some(&self.event),
            "observer" => self.observer.as_ref(),
            "matchData" => self.match_data.as_ref(),
            "lobby" => self.lobby.as_ref(),
            "limits" => self.limits.as_ref(),
            "matchOptions" => self.match_options.as_ref(),
            _ => None,
        }
    }

    /// The ticks from one decision round to the next, for policies and built-in bots alike.
    pub fn policy_period(&self) -> u64 {
        self.control
            .policy
            .as_ref()
            .map_or(1, |policy| self.period_of(policy.hz))
    }

    /// The whole ticks between things that happen about `hz` times a second.
    pub(crate) fn period_of(&self, hz: f64) -> u64 {
        ((self.tick_rate / hz).round() as u64).max(1)
    }
}
