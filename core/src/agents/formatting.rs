//! Turns the result of a seat's call into that of its tool.

use std::sync::Arc;

use super::arguments::ToolRequest;
use super::pages::{KeptObservations, PagedObservation};
use super::token_holder::{RolePositions, TokenHolder};
use super::tool_result::ToolResult;
use crate::control::calls::{CallResult, Method, Review, WaitResult};
use crate::control::mail::Debrief;
use crate::data::{Emit, Tape};
use crate::guide::{
    COMMANDS_MAX, SkillPage, observation_pages, select_fields, skill_text, topic_text,
};
use crate::manifest::{Manifest, RESULT_TEXT_MAX};
use crate::model::{Millis, Outcome};
use crate::object;
use crate::wire::encode;

/// Room for the members that say what a shortened result lacks.
const NOTE_CHARS: usize = 60;

/// What the result of one call is formatted with.
pub(super) struct ResultFormatter<'a> {
    pub manifest: &'a Manifest,
    pub request: &'a ToolRequest,
    pub holder: &'a TokenHolder,
    pub observations: &'a KeptObservations,
    /// As they were when the call was answered.
    pub roles: &'a RolePositions,
    pub now: Millis,
}

impl ResultFormatter<'_> {
    pub fn format(&self, result: CallResult) -> ToolResult {
        match result {
            CallResult::Briefing(briefing) => {
                let commands = object! { "commands" => self.commands() };
                ToolResult::of(Tape::overlay(briefing.root(), commands.root()))
            }
            CallResult::Topic(page) => {
                let page = page.to_tape();
                ToolResult::with_text(
                    topic_text(page.root(), self.request.role_to_name(self.manifest)),
                    page,
                )
            }
            CallResult::Acks(acks) => ToolResult::of(object! { "acks" => encode(&acks) }),
            CallResult::PolicyStatus(status) => {
                ToolResult::of(object! { "policy" => encode(&status) })
            }
            CallResult::Observed(observed) => {
                let messages = (!observed.messages.is_empty()).then(|| encode(&observed.messages));
                self.format_observation(&observed.observation, &object! { "messages" => messages })
            }
            CallResult::Waited(waited) => self.format_wait(*waited),
            CallResult::Review(review) => self.format_review(*review),
            other => {
                // An agent that has observed the lobby must not read on in an earlier match's pages.
                if self.request.method() == Method::Observe {
                    self.observations.forget(self.request.role());
                }
                ToolResult::of(encode(&other))
            }
        }
    }

    /// Every role and where it is, as far as there is room.
    fn commands(&self) -> Vec<Tape> {
        let mut commands = Vec::new();
        let mut length = r#","commands":[]"#.len();
        for (role, position) in self.roles {
            let is_playing = position.is_some_and(|position| !position.is_held);
            let command = object! {
                "role" => self.manifest.roles[*role],
                "phase" => if is_playing { "match" } else { "lobby" },
                "team" => position.map(|position| &self.manifest.teams[position.team]),
            };
            length += length_in_list(&command);
            if length > COMMANDS_MAX {
                break;
            }
            commands.push(command);
        }
        commands
    }

    fn tick(&self) -> u64 {
        let own = self
            .roles
            .iter()
            .find(|(role, _)| *role == self.request.role());
        own.and_then(|(_, position)| *position)
            .map_or(0, |position| position.tick)
    }

    /// `beside` is what else the result holds.
    fn format_observation(&self, whole: &Tape, beside: &Tape) -> ToolResult {
        let selected = self
            .request
            .fields()
            .map(|fields| select_fields(whole.root(), &fields));
        let observation = selected.as_ref().unwrap_or(whole).root();
        let role = self.request.role();
        match observation_pages(self.manifest, observation, beside.root().to_json().len()) {
            Some(pages) => {
                let paged = Arc::new(PagedObservation::new(pages, self.tick(), self.now));
                self.observations.keep(role, Arc::clone(&paged));
                if let Some(first_page) = paged.page(self.request, self.manifest, beside) {
                    return first_page;
                }
            }
            None => self.observations.forget(role),
        }
        ToolResult::of(Tape::overlay(
            object! { "observation" => observation }.root(),
            beside.root(),
        ))
    }

    /// A review that is too long has one row. Its observation then comes beside it, in pages.
    fn format_review(&self, mut review: Review) -> ToolResult {
        let whole = encode(&review);
        let is_too_long = length_in_list(&whole) > RESULT_TEXT_MAX;
        let first = review.rows.first_mut().filter(|_| is_too_long);
        match first.and_then(|row| row.observation.take()) {
            Some(observation) => self.format_observation(&observation, &encode(&review)),
            None => ToolResult::of(whole),
        }
    }

    fn format_wait(&self, mut waited: WaitResult) -> ToolResult {
        if let Some(observation) = waited.observation.take() {
            // The events must leave room for a page of the observation.
            let beside = within_text_budget(&waited, Debrief::default(), RESULT_TEXT_MAX / 4);
            return self.format_observation(&observation, &beside);
        }
        let debrief = match waited.outcome {
            Outcome::Running => None,
            _ => self.holder.debrief(self.request.role()),
        };
        ToolResult::of(within_text_budget(
            &waited,
            debrief.unwrap_or_default(),
            RESULT_TEXT_MAX,
        ))
    }
}

pub(super) fn format_skill(page: &SkillPage) -> ToolResult {
    let page = page.to_tape();
    ToolResult::with_text(skill_text(page.root()), page)
}

/// The length of a value's JSON, with the comma after it.
fn length_in_list(value: &Tape) -> usize {
    value.root().to_json().len() + 1
}

/// A wait's result with its debrief. As far as that is over `budget`, it loses its oldest events, then
/// the policy's stats, and then the report.
fn within_text_budget(waited: &WaitResult, mut debrief: Debrief, budget: usize) -> Tape {
    let own = encode(waited);
    let with_debrief = |debrief: &Debrief| Tape::overlay(own.root(), encode(debrief).root());
    let whole = with_debrief(&debrief);
    let length = length_in_list(&whole);
    if length <= budget {
        return whole;
    }

    let mut excess = length + NOTE_CHARS - budget;
    let mut dropped = 0;
    while excess > 0
        && let Some(event) = waited.events.get(dropped)
    {
        excess = excess.saturating_sub(length_in_list(event));
        dropped += 1;
    }
    let mut omitted = Vec::new();
    if excess > 0
        && let Some(stats) = debrief.policy.take()
    {
        excess = excess.saturating_sub(length_in_list(&encode(&stats)));
        omitted.push("policy");
    }
    if excess > 0 && debrief.report.take().is_some() {
        omitted.push("report");
    }
    let changed = object! {
        "events" => (dropped > 0).then(|| waited.events[dropped..].to_vec()),
        "eventsDropped" => (dropped > 0).then(|| dropped + waited.events_dropped.unwrap_or(0)),
        "omitted" => (!omitted.is_empty()).then_some(omitted),
    };
    Tape::overlay(with_debrief(&debrief).root(), changed.root())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::control::policy::PolicyStats;
    use crate::limits::Runtime;

    /// A won match's result, with events and a report of these lengths.
    fn shortened(event_lengths: &[usize], report_length: usize) -> Json {
        let text = |length: &usize| "x".repeat(*length).to_tape();
        let waited = WaitResult {
            events: event_lengths.iter().map(text).collect(),
            ..WaitResult::at(9, Outcome::Win, Default::default())
        };
        let debrief = Debrief {
            report: Some(text(&report_length)),
            policy: Some(PolicyStats::new(1, Runtime::Js)),
        };
        let result = within_text_budget(&waited, debrief, RESULT_TEXT_MAX)
            .root()
            .to_json();
        assert!(result.len() <= RESULT_TEXT_MAX);
        serde_json::from_str(&result).unwrap()
    }

    #[test]
    fn a_long_result_loses_its_oldest_events_before_its_debrief() {
        let result = shortened(&[RESULT_TEXT_MAX, 1], 2);
        assert_eq!(result["events"], json!(["x"]));
        assert_eq!(result["eventsDropped"], 1);
        assert_eq!(result["report"], "xx");
        assert_eq!(result["policy"]["version"], 1);
    }

    #[test]
    fn a_debrief_that_is_too_long_is_named_as_omitted() {
        let result = shortened(&[], RESULT_TEXT_MAX);
        assert_eq!(result["omitted"], json!(["policy", "report"]));
        assert_eq!(result.get("report"), None);
    }
}
