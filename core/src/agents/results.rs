//! Puts a seat's answer into the form of its tool: structured content, and text for the model.

use std::sync::Arc;

use super::Agent;
use super::arguments::Asked;
use crate::data::{Emit, Map, Tape, Value};
use crate::guide::{
    COMMANDS_MAX, ObservationPage, observation_pages, select_fields, skill_text, topic_text,
};
use crate::host::args::Arg;
use crate::host::mailbox::Whereabouts;
use crate::host::{Error, Method};
use crate::manifest::{Manifest, RESULT_TEXT_MAX};
use crate::object;
use crate::schema::SchemaCode;

/// What a tool gives.
pub struct ToolResult {
    /// If so, `text` is `{"error": code}` with any `schemaCode`, `path` and `expected`.
    pub is_error: bool,
    /// For the model.
    pub text: String,
    /// For a success.
    pub structured: Option<Tape>,
}

/// An answer that is still to be put into words, so that the game's thread does not pay for that.
pub struct Answered(Box<dyn FnOnce() -> Result<ToolResult, Error> + Send>);

impl Answered {
    pub(super) fn later(
        finish: impl FnOnce() -> Result<ToolResult, Error> + Send + 'static,
    ) -> Self {
        Self(Box::new(finish))
    }

    /// Does that work, on this thread.
    pub fn finish(self) -> ToolResult {
        self.0().unwrap_or_else(|error| {
            let Error { code, invalid, .. } = error.for_agent();
            let (code, detail) = (
                object! { "error" => code.as_str() },
                invalid.map_or_else(|| object! {}, |invalid| Tape::of(&invalid)),
            );
            ToolResult::failure(&Tape::overlay(code.root(), detail.root()))
        })
    }
}

impl ToolResult {
    /// For a call that the player did not allow.
    pub fn consent_declined() -> Self {
        Self::failure(&object! { "error" => "consent_declined" })
    }

    fn failure(error: &Tape) -> Self {
        Self {
            is_error: true,
            text: error.root().to_json(),
            structured: None,
        }
    }

    fn with_text(text: String, structured: Tape) -> Self {
        Self {
            is_error: false,
            text,
            structured: Some(structured),
        }
    }

    fn of(structured: Tape) -> Self {
        Self::with_text(structured.root().to_json(), structured)
    }

    pub(super) fn of_skill(page: Tape) -> Self {
        Self::with_text(skill_text(page.root()), page)
    }
}

/// An observation that is too large for one result.
pub(super) struct Snapshot {
    pages: Vec<ObservationPage>,
    tick: u64,
}

impl Snapshot {
    /// `beside` is what else the result holds.
    fn page(&self, asked: &Asked, manifest: &Manifest, beside: &Tape) -> Option<ToolResult> {
        let (page, pages) = (asked.page, self.pages.len());
        let ObservationPage { observation, items } = self.pages.get(page - 1)?;
        let own = object! {
            "observation" => observation,
            "page" => page,
            "pages" => pages,
            "tick" => self.tick,
            "next" => (page < pages).then(|| object! { "page" => page + 1 }),
            "items" => items,
        };
        let ending = if page < pages {
            format!(
                "next: game_observe {:?}",
                object! { "role" => role_to_name(asked, manifest), "page" => page + 1 }
            )
        } else {
            "end of observation".into()
        };
        let structured = Tape::overlay(beside.root(), own.root());
        Some(ToolResult::with_text(
            format!("{structured:?}\n[page {page}/{pages} — {ending}]"),
            structured,
        ))
    }

    pub fn later_page(
        snapshot: Option<&Self>,
        asked: &Asked,
        manifest: &Manifest,
    ) -> Result<ToolResult, Error> {
        snapshot
            .and_then(|snapshot| snapshot.page(asked, manifest, &object! {}))
            .ok_or_else(|| {
                let given = object! { "page" => asked.page };
                Arg::from_agent("Arguments", Some(given.root()))
                    .get("page")
                    .fault(SchemaCode::Range, "a page of your last paged observation")
            })
    }
}

fn role_to_name<'a>(asked: &Asked, manifest: &'a Manifest) -> Option<&'a str> {
    asked
        .must_name_role
        .then(|| manifest.roles[asked.role].as_str())
}

/// Every role and where it is, as far as there is room.
fn commands(manifest: &Manifest, roles: &[(usize, Option<Whereabouts>)]) -> Vec<Tape> {
    let command = |(role, place): &(usize, Option<Whereabouts>)| {
        let phase = if place.is_some_and(|place| !place.is_held) {
            "match"
        } else {
            "lobby"
        };
        object! { "role" => manifest.roles[*role], "phase" => phase, "team" => place.map(|place| &manifest.teams[place.team]) }
    };
    let mut room = COMMANDS_MAX.checked_sub(r#","commands":[]"#.len());
    let fits = |command: &Tape| {
        room = room.and_then(|room| room.checked_sub(command.root().to_json().len() + 1));
        room.is_some()
    };
    roles.iter().map(command).take_while(fits).collect()
}

/// A wait's result without the oldest events, and then without the debrief, as far as it is too long.
fn within_text_budget(result: &Tape) -> Tape {
    /// For the members that say what is missing.
    const NOTE_CHARS: usize = 60;
    let length = |value: Value<'_>| value.to_json().len() + 1;
    if length(result.root()) <= RESULT_TEXT_MAX {
        return result.clone();
    }
    let mut excess = length(result.root()) + NOTE_CHARS - RESULT_TEXT_MAX;
    let mut makes_room = |value: &Value<'_>| {
        let is_needed = excess > 0;
        excess = excess.saturating_sub(length(*value));
        is_needed
    };
    let events: Vec<_> = result
        .root()
        .get("events")
        .into_iter()
        .flat_map(Value::items)
        .collect();
    let dropped = events.iter().take_while(|event| makes_room(event)).count();
    let omitted: Vec<_> = ["policy", "report"]
        .into_iter()
        .filter(|key| {
            result
                .root()
                .get(key)
                .is_some_and(|value| makes_room(&value))
        })
        .collect();
    let members = result
        .root()
        .as_object()
        .into_iter()
        .flat_map(|members| members.iter());
    let kept = Map(members
        .map(|(key, value)| (key.as_str(), value))
        .filter(|(key, _)| !omitted.contains(key))
        .collect());
    let changed = object! {
        "events" => (dropped > 0).then(|| events[dropped..].to_vec()),
        "eventsDropped" => (dropped > 0).then_some(dropped),
        "omitted" => (!omitted.is_empty()).then_some(omitted),
    };
    Tape::overlay(kept.to_tape().root(), changed.root())
}

impl Agent {
    pub(super) fn put_into_words(
        &self,
        asked: &Asked,
        roles: &[(usize, Option<Whereabouts>)],
        result: Result<Tape, Error>,
    ) -> Result<ToolResult, Error> {
        let (result, manifest) = (result?, self.0.library.host.manifest());
        Ok(match (asked.method, result.root().get("observation")) {
            (Method::Briefing, _) if result.root().get("topic").is_some() => ToolResult::with_text(
                topic_text(result.root(), role_to_name(asked, manifest)),
                result,
            ),
            (Method::Briefing, _) => ToolResult::of(Tape::overlay(
                result.root(),
                object! { "commands" => commands(manifest, roles) }.root(),
            )),
            (Method::Act, _) => ToolResult::of(object! { "acks" => result }),
            (Method::PolicyStatus, _) => ToolResult::of(object! { "policy" => result }),
            (_, Some(observation)) => {
                let place = roles
                    .iter()
                    .find(|(role, _)| *role == asked.role)
                    .and_then(|(_, place)| *place);
                self.observation(
                    asked,
                    result.root(),
                    observation,
                    place.map_or(0, |place| place.tick),
                )
            }
            (Method::Wait, None) => {
                let is_over = result
                    .root()
                    .get("outcome")
                    .is_some_and(|outcome| outcome.as_str() != Some("running"));
                let debrief = is_over
                    .then(|| self.debrief(asked.role))
                    .flatten()
                    .unwrap_or_else(|| object! {});
                ToolResult::of(within_text_budget(&Tape::overlay(
                    result.root(),
                    debrief.root(),
                )))
            }
            (Method::Observe, None) => {
                self.keep_snapshot(asked.role, None);
                ToolResult::of(result)
            }
            _ => ToolResult::of(result),
        })
    }

    fn observation(
        &self,
        asked: &Asked,
        result: Value<'_>,
        whole: Value<'_>,
        tick: u64,
    ) -> ToolResult {
        let manifest = self.0.library.host.manifest();
        let selected = asked.fields.as_ref().map(|fields| {
            select_fields(
                whole,
                &fields.iter().map(String::as_str).collect::<Vec<_>>(),
            )
        });
        let observation = selected.as_ref().map_or(whole, Tape::root);
        let members = result
            .as_object()
            .into_iter()
            .flat_map(|members| members.iter())
            .map(|(key, value)| (key.as_str(), value));
        let beside = Map(members.filter(|(key, _)| *key != "observation").collect()).to_tape();
        let pages = observation_pages(manifest, observation, beside.root().to_json().len());
        let snapshot = pages.map(|pages| Arc::new(Snapshot { pages, tick }));
        self.keep_snapshot(asked.role, snapshot.clone());
        let paged = snapshot.and_then(|snapshot| snapshot.page(asked, manifest, &beside));
        paged.unwrap_or_else(|| {
            ToolResult::of(Tape::overlay(
                object! { "observation" => observation }.root(),
                beside.root(),
            ))
        })
    }
}
