//! A checked manifest, and the questions that a host asks of it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};

use super::intents::TAG;
use super::{Control, IntentDef, ObservationScope, Signals, Skill, Topic};
use crate::data::Value;
use crate::limits::Detail;
use crate::schema::expected::{expected_in_variant, expected_one_of, quoted};
use crate::schema::{Fields, Kind, Schema, Segment};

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
    /// The rules that every seat reads first. Empty if the game gives none.
    pub doc: String,
    /// Ticks per second of game time. It is 1 in a turn-based game, whatever the game wrote.
    pub tick_rate: f64,
    /// The sides that a match can have.
    pub teams: IndexSet<String>,
    /// The seats of each team.
    pub roles: IndexSet<String>,
    /// The codes with which the game can refuse an intent.
    pub errors: IndexSet<String>,
    /// The built-in bots, weakest first.
    pub opponents: IndexSet<String>,
    /// The briefing of each role, by index into `roles`. Empty for a role that has none.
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
    /// One game event. It has `tick` and `kind`. No value fits it if the game has no events.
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
    /// The JSON that all of this was read from, without the defaults.
    pub json: serde_json::Value,
}

/// Distinct names, in declaration order.
pub type Names = IndexSet<String>;

impl Manifest {
    /// The kinds of event. Empty if the game has no events.
    pub fn event_kinds(&self) -> &Names {
        &self.event_kinds
    }

    /// Whether the game wrote `member` itself. It has no part in one that it left to the default.
    pub fn declares(&self, member: &str) -> bool {
        self.json.get(member).is_some()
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
        // A turn-based game may wait for ever after any tick, so none can be skipped.
        if self.control.turns.is_some() {
            return 1;
        }
        ((self.tick_rate / hz).round() as u64).max(1)
    }

    /// The parameters of the intent `kind`.
    pub fn intent_params(&self, kind: &str) -> Option<&Fields> {
        match &self.intent_schema.kind {
            Kind::Union { variants, .. } => variants.get(kind),
            _ => None,
        }
    }

    /// Describes what `path` should hold in an intent, as in `MoveIntent["x"]: number (integer 0..63)`.
    ///
    /// `kind` is the intent's kind, if it has a declared one.
    pub fn expected_intent(&self, kind: Option<&str>, path: &[Segment]) -> String {
        let declared = kind.and_then(|kind| self.intents.get(kind).zip(self.intent_params(kind)));
        match (path, declared) {
            ([Segment::Field(name)], _) if name == TAG => {
                expected_one_of("IntentKind", self.intents.keys().map(quoted))
            }
            ([_, ..], Some((intent, params))) => {
                expected_in_variant(TAG, params, &intent.type_name, path)
            }
            _ => expected_one_of(
                "Intent",
                self.intents.values().map(|intent| intent.type_name.clone()),
            ),
        }
    }

    /// Every section, in manifest order. Empty without an `observationScope`.
    pub fn observation_sections(&self) -> &IndexSet<String> {
        static NONE: LazyLock<IndexSet<String>> = LazyLock::new(IndexSet::new);
        self.observation_scope
            .as_ref()
            .map_or(&NONE, |scope| &scope.sections)
    }

    /// The role's default sections together with those of `request`, as ascending indices into
    /// [`Manifest::observation_sections`].
    ///
    /// `None` if the request repeats a section or names an undeclared one, or there is no such role.
    pub fn resolve_detail(&self, role: usize, request: Option<&Detail>) -> Option<Vec<usize>> {
        self.roles.get_index(role)?;
        let sections = self.observation_sections();
        let names = match request {
            Some(Detail::All) => return Some((0..sections.len()).collect()),
            Some(Detail::Sections(names)) => names.as_slice(),
            None => &[],
        };
        let mut chosen = BTreeSet::new();
        for name in names {
            let is_new = chosen.insert(sections.get_index_of(name)?);
            if !is_new {
                return None;
            }
        }
        if let Some(scope) = &self.observation_scope {
            chosen.extend(scope.defaults.get(role)?);
        }
        Some(chosen.into_iter().collect())
    }

    /// As [`Self::resolve_detail`], for a request that has not been read yet.
    pub(crate) fn resolve_detail_value(
        &self,
        role: usize,
        request: Option<Value<'_>>,
    ) -> Option<Vec<usize>> {
        let request = match request {
            Some(request) => Some(Detail::from_value(request)?),
            None => None,
        };
        self.resolve_detail(role, request.as_ref())
    }

    /// As [`Self::resolve_detail`], by name, for a request that may not be a detail at all.
    #[doc(hidden)]
    pub fn detail_names(&self, role: usize, request: Option<Value<'_>>) -> Option<Vec<&str>> {
        let sections = self.observation_sections();
        Some(
            self.resolve_detail_value(role, request)?
                .into_iter()
                .map(|index| sections[index].as_str())
                .collect(),
        )
    }
}
