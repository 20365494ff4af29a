//! The values that the prose may print or depend on, by name. A mode's name is set if the game has it.

use std::collections::HashMap;

use super::template;
use super::typescript::fields_of;
use crate::limits::Runtime;
use crate::manifest::{Control, Manifest};

/// The most intents that the host takes in one call.
const BATCH_MAX: u32 = 64;
/// The game time of the practice run that the prose suggests.
const TRIAL_SECONDS: f64 = 120.0;
/// The same for a turn-based game, in which it is meant to be a whole match.
const TRIAL_TURN_TICKS: u32 = 1_000;

#[derive(Clone, Default)]
pub(super) struct Facts(HashMap<&'static str, Option<String>>);

/// The most intents that one call can get past the rate limit.
pub(crate) fn batch_size(manifest: &Manifest) -> u32 {
    manifest.control.intents.burst.min(BATCH_MAX)
}

/// The files that a policy may include, each as `<skill>/<path>`.
pub(super) fn includable(manifest: &Manifest) -> Vec<String> {
    let skills = manifest
        .skills
        .iter()
        .filter(|_| has_runtime(manifest, Runtime::Js));
    let files = skills.flat_map(|skill| {
        skill
            .files
            .keys()
            .map(|path| format!("{}/{path}", skill.name))
    });
    files.filter(|file| file.ends_with(".js")).collect()
}

/// Whether there is a topic `schema/limits`. Beside a directive it is served even if it is empty.
pub(super) fn has_limits_schema(manifest: &Manifest) -> bool {
    manifest.limits.is_some() || manifest.declares("directive")
}

pub(super) fn joined(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect::<Vec<_>>()
        .join(", ")
}

fn has_runtime(manifest: &Manifest, runtime: Runtime) -> bool {
    manifest
        .control
        .policy
        .as_ref()
        .is_some_and(|policy| policy.runtimes.contains(&runtime))
}

impl Facts {
    pub fn of(manifest: &Manifest, fuel: Option<u64>) -> Self {
        let mut facts = Self::default();
        facts.set("fuel", fuel);
        facts.add_game(manifest);
        facts.add_time(manifest);
        facts.add_inputs(manifest);
        facts.add_policy(manifest);
        facts.add_owner_and_team(&manifest.control);
        let abi = manifest
            .control
            .policy
            .as_ref()
            .map(|_| facts.render(include_str!("prose/policy-abi.md")));
        facts.set("policy_abi", abi);
        let practice = manifest
            .control
            .practice
            .map(|_| facts.render(include_str!("prose/practice-step.md")));
        facts.set("practice_step", practice);
        facts.set(
            "ack_codes",
            Some(facts.render(include_str!("prose/ack-codes.md"))),
        );
        facts.set(
            "paging",
            Some(facts.render(include_str!("prose/paging.md"))),
        );
        facts
    }

    pub fn set(&mut self, name: &'static str, value: Option<impl ToString>) {
        self.0.insert(name, value.map(|value| value.to_string()));
    }

    pub fn flag(&mut self, name: &'static str, is_set: bool) {
        self.set(name, is_set.then_some(""));
    }

    /// # Panics
    /// If the template names a fact that was never declared.
    pub fn render(&self, template: &str) -> String {
        template::render(template, |name| self.0[name].as_deref())
    }

    fn add_game(&mut self, manifest: &Manifest) {
        self.set("id", Some(&manifest.id));
        self.set("title", Some(&manifest.title));
        self.flag("doc", !manifest.doc.is_empty());
        self.flag(
            "role_docs",
            manifest.role_docs.iter().any(|doc| !doc.is_empty()),
        );
        self.flag("events", !manifest.event_kinds().is_empty());
        self.flag("report", manifest.declares("report"));
        self.flag("directive", manifest.declares("directive"));
        self.flag("limits_schema", has_limits_schema(manifest));
        self.set("weakest", manifest.opponents.first());
        self.flag("several_roles", manifest.roles.len() > 1);
        self.flag("game_topics", !manifest.topics.is_empty());
        self.set(
            "own_skill",
            manifest.skills.first().map(|skill| &skill.name),
        );
        self.set(
            "own_skills",
            Some(joined(manifest.skills.iter().map(|skill| &skill.name))),
        );
        self.flag("match_data", manifest.match_data.is_some());
        self.flag("match_options", manifest.match_options.is_some());
        self.flag("lobby", manifest.lobby.is_some());
        self.flag("limits", manifest.limits.is_some());
        self.flag("fields", fields_of(&manifest.observation).is_some());
        self.set("section", manifest.observation_sections().first());
        let sets = [
            ("teams", "teams_doc", &manifest.teams),
            ("roles", "roles_doc", &manifest.roles),
            ("errors", "errors_doc", &manifest.errors),
            ("opponents", "opponents_doc", &manifest.opponents),
        ];
        // The manifest keeps only the values of these enums, and their docs are for agents too.
        for (member, doc, names) in sets {
            self.set(member, (!names.is_empty()).then(|| joined(names)));
            self.set(doc, manifest.json[member]["doc"].as_str());
        }
        self.set(
            "sections_doc",
            manifest.json["observationScope"]["sections"]["doc"].as_str(),
        );
    }

    fn add_time(&mut self, manifest: &Manifest) {
        let turns = manifest.control.turns;
        self.flag("turns", turns.is_some());
        self.set("tick_rate", turns.is_none().then_some(manifest.tick_rate));
        self.set(
            "seconds_per_move",
            turns.and_then(|mode| mode.seconds_per_move),
        );
        let rules = turns.map(|_| self.render(include_str!("prose/turn-clock.md")));
        self.set("turn_clock", rules);
    }

    fn add_inputs(&mut self, manifest: &Manifest) {
        let Control {
            intents,
            sequence,
            stream,
            ..
        } = &manifest.control;
        self.set("per_second", Some(intents.per_second));
        self.set("burst", Some(intents.burst));
        self.set("batch", Some(batch_size(manifest)));
        self.flag("sequence", sequence.is_some());
        self.set("max_steps", sequence.map(|mode| mode.max_steps));
        self.set("max_ticks_ahead", sequence.map(|mode| mode.max_ticks_ahead));
        self.set(
            "min_spacing_ticks",
            sequence.map(|mode| mode.min_spacing_ticks),
        );
        self.flag("stream", stream.is_some());
        self.set("max_hz", stream.map(|mode| mode.max_hz));
        self.set("intents_per_tick", stream.map(|mode| mode.intents_per_tick));
    }

    fn add_policy(&mut self, manifest: &Manifest) {
        let Control {
            policy,
            practice,
            pool,
            ..
        } = &manifest.control;
        let policy = policy.as_ref();
        self.flag("policy", policy.is_some());
        self.flag("js", has_runtime(manifest, Runtime::Js));
        self.flag("wasm", has_runtime(manifest, Runtime::Wasm));
        self.set(
            "runtime",
            Some(if has_runtime(manifest, Runtime::Js) {
                Runtime::Js
            } else {
                Runtime::Wasm
            }),
        );
        let cadence = match manifest.policy_period() {
            _ if manifest.control.turns.is_some() => "whenever your seat is to move".to_owned(),
            1 => "every tick".to_owned(),
            period => format!("every {period} ticks"),
        };
        self.set("cadence", Some(cadence));
        self.set("ms_per_call", policy.map(|limits| limits.ms_per_call));
        self.set("memory_bytes", policy.map(|limits| limits.memory_bytes));
        self.set(
            "max_artifact_bytes",
            policy.map(|limits| limits.max_artifact_bytes),
        );
        self.set(
            "max_intents_per_call",
            policy.map(|limits| limits.max_intents_per_call),
        );
        self.set("max_log_lines", policy.map(|limits| limits.max_log_lines));
        self.set(
            "max_log_line_bytes",
            policy.map(|limits| limits.max_log_line_bytes),
        );
        self.set(
            "includes",
            Some(joined(includable(manifest))).filter(|files| !files.is_empty()),
        );
        self.flag("practice", practice.is_some());
        self.set("max_ticks", practice.map(|limits| limits.max_ticks));
        let trial_ticks = match manifest.control.turns {
            Some(_) => TRIAL_TURN_TICKS,
            None => (TRIAL_SECONDS * manifest.tick_rate) as u32,
        };
        self.set(
            "trial_ticks",
            practice.map(|limits| limits.max_ticks.min(trial_ticks)),
        );
        self.set("concurrent", practice.map(|limits| limits.concurrent));
        self.set("max_games", practice.map(|limits| limits.max_games));
        self.flag("ladder", manifest.control.ladder.is_some());
        self.flag("pool", pool.is_some());
        self.set(
            "max_published",
            pool.map(|mode| mode.max_published_per_principal),
        );
    }

    /// The modes that involve the owner or teammates.
    fn add_owner_and_team(
        &mut self,
        Control {
            chat,
            pausable,
            signals,
            ..
        }: &Control,
    ) {
        let chat = chat.as_ref();
        self.flag("chat", chat.is_some());
        self.set("max_say_chars", chat.map(|mode| mode.max_say_chars));
        self.flag("ping", chat.is_some_and(|mode| mode.ping.is_some()));
        self.flag("pausable", pausable.is_some());
        self.set(
            "max_pause_seconds",
            pausable.and_then(|mode| mode.max_pause_seconds),
        );
        self.flag("signals", signals.is_some());
        self.set(
            "signals_per_second",
            signals.map(|limits| limits.per_second),
        );
        self.set("signals_burst", signals.map(|limits| limits.burst));
        self.set("max_open", signals.map(|limits| limits.max_open));
        self.set("ttl_ticks", signals.map(|limits| limits.ttl_ticks));
        self.set("keep_ticks", signals.map(|limits| limits.keep_ticks));
    }
}
