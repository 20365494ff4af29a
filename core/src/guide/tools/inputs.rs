//! The tools' input schemas. They are for the model, so they are as exact as the budget allows.

use serde_json::{Value, json};

use super::budget::{INTENTS_MAX, NAMES_MAX, units};
use crate::guide::facts::{batch_size, includable};
use crate::guide::intents::{TAG, declared, doc_with_roles};
use crate::guide::typescript::fields_of;
use crate::limits::Runtime;
use crate::manifest::{MAX_POLICY_INCLUDES, Manifest, SKILL_PATH_PATTERN, TICK_MAX};
use crate::schema::export::{Reader, closed_object};

const EVENT_KINDS_MAX: usize = 16;
/// A level of a value can take four of its schema, and JSON parsers commonly stop at 128.
const INTENT_DEPTH_MAX: usize = 16;

pub fn briefing(manifest: &Manifest) -> Value {
    let topic = text(128);
    let properties = json!({
        "topic": about("A name from the briefing's topics. Leave it out for the briefing.", topic),
        "page": about("The topic's page. Needs topic.", integer(1, 10_000)),
        "sample": sample("With topic match-data: that of a sample game, also in the lobby.", manifest)
            .filter(|_| manifest.schema_of("matchData").is_some()),
    });
    object_with_role(manifest, &[], properties)
}

pub fn observe(manifest: &Manifest) -> Value {
    let since = has_events(manifest).then(|| {
        about(
            "Include only events after this tick. Default 0.",
            integer(0, TICK_MAX),
        )
    });
    let properties = json!({
        "since": since,
        "detail": detail(manifest),
        "fields": fields(manifest),
        "sample": sample("Observe the start of a sample game instead, also in the lobby.", manifest),
        "page": about("2 or more reads on in the last paged observation.", at_least(1)),
    });
    object_with_role(manifest, &[], properties)
}

fn detail(manifest: &Manifest) -> Option<Value> {
    let sections = &manifest.observation_scope.as_ref()?.sections;
    let choices = json!({"anyOf": [one_of(["all"]), set_of(sections, sections.len())]});
    Some(about(
        "Sections to get in full, besides your role's own.",
        choices,
    ))
}

fn fields(manifest: &Manifest) -> Option<Value> {
    let fields = fields_of(&manifest.observation)?;
    Some(about(
        "Only these top-level fields.",
        non_empty(set_of(fields.keys(), fields.len())),
    ))
}

fn sample(description: &str, manifest: &Manifest) -> Option<Value> {
    manifest.control.policy.as_ref().map(|_| flag(description))
}

fn flag(description: &str) -> Value {
    about(description, json!({"type": "boolean"}))
}

pub fn act(manifest: &Manifest) -> Value {
    object_with_role(
        manifest,
        &["intents"],
        json!({"intents": intents(manifest)}),
    )
}

pub fn sequence(manifest: &Manifest) -> Value {
    let mode = manifest
        .control
        .sequence
        .expect("the tool is offered only with its mode");
    let delay = about("Ticks from now.", integer(0, mode.max_ticks_ahead));
    let step = closed(
        &["in", "intents"],
        json!({"in": delay, "intents": intents(manifest)}),
    );
    let properties = json!({
        "steps": {"type": "array", "items": step, "maxItems": mode.max_steps},
        "cancelOn": event_kinds("Drop the rest of the plan on an event of one of these kinds.", manifest),
    });
    object_with_role(manifest, &["steps"], properties)
}

pub fn wait(manifest: &Manifest) -> Value {
    let properties = json!({
        "seconds": about("The longest time to wait.", json!({"type": "number", "minimum": 0, "maximum": 60})),
        "until": event_kinds("Return early on an event of one of these kinds.", manifest),
    });
    object_with_role(manifest, &["seconds"], properties)
}

pub fn ready(manifest: &Manifest) -> Value {
    object_with_role(manifest, &[], json!({}))
}

pub use {ready as publish, ready as status};

pub fn skill(_: &Manifest) -> Value {
    let path = json!({"type": "string", "maxLength": 200, "pattern": SKILL_PATH_PATTERN});
    let properties = json!({
        "name": about("A name from the briefing's skills.", text(64)),
        "path": about("A file of the skill. Start with \"SKILL.md\".", path),
        "offset": about("The next of the previous part. Default 0.", at_least(0)),
    });
    closed(&["name", "path"], properties)
}

pub fn deploy(manifest: &Manifest) -> Value {
    object_with_role(manifest, &["runtime"], artifact_properties(manifest))
}

pub fn rollback(manifest: &Manifest) -> Value {
    let version = about("A version that an earlier deploy returned.", at_least(1));
    object_with_role(manifest, &["version"], json!({"version": version}))
}

pub fn practice(manifest: &Manifest) -> Value {
    let limits = manifest
        .control
        .practice
        .expect("the tool is offered only with its mode");
    let mut artifact = closed(&["runtime"], artifact_properties(manifest));
    drop_absent(&mut artifact);
    let options = manifest.match_options.as_ref().map(|_| {
        about(
            "Match options, as in topic schema/match-options. Default: your match's.",
            json!({"type": "object"}),
        )
    });
    let properties = json!({
        "opponent": about("The opposing bots' level; weakest is first.", one_of(&manifest.opponents)),
        "games": about("Compare over at most this many games. Leave it out for a single game.", integer(2, limits.max_games)),
        "opponentVersion": about("With games, in place of opponent: one of your last 10 versions.", at_least(1)),
        "opponentPolicyId": manifest.control.pool.map(|_| about("With games, in place of opponent: an entry of the pool.", text(64))),
        "ticks": about("Stop after this many ticks, unless the match ends first. A single game needs it, and opponent.", integer(1, limits.max_ticks)),
        "seed": about("Fix it to compare two policies. Default: random.", integer(0, i32::MAX as u32)),
        "allies": about("The level of the bots on your side. Default: opponent.", one_of(&manifest.opponents)),
        "artifact": about("The policy to try, without deploying it. Default: the deployed one.", artifact),
        "options": options,
        "profile": flag("Also give the CPU time by function, the slowest tick and the peak heap."),
        "keepLogsFrom": about("Keep logs and errors only from this tick on, if policy_review says that some were dropped.", at_least(0)),
    });
    object_with_role(manifest, &[], properties)
}

pub fn review(manifest: &Manifest) -> Value {
    let mut parts = vec!["logs", "intents", "observation"];
    parts.extend(has_events(manifest).then_some("events"));
    let properties = json!({
        "run": about("A practice result's run, or a finished match's id. Default: whichever ended last.", text(64)),
        "from": about("The first tick. Default: the start.", at_least(0)),
        "to": about("The last tick. Default: the end.", at_least(0)),
        "onlyErrors": flag("Only the ticks in which the policy failed."),
        "show": about("What to show besides errors.", set_of(&parts, parts.len())),
        "every": about("Show the observation every so many ticks.", integer(1, i32::MAX as u32)),
        "fields": fields(manifest),
        "detail": detail(manifest),
    });
    object_with_role(manifest, &[], properties)
}

pub fn ladder(manifest: &Manifest) -> Value {
    let properties = json!({
        "policyId": about("Which of your entries' matches to list. Default: the newest.", text(64)),
        "onlyLosses": flag("Only the matches that it lost."),
    });
    object_with_role(manifest, &[], properties)
}

pub fn withdraw(manifest: &Manifest) -> Value {
    let id = about("One of your entries.", text(64));
    object_with_role(manifest, &["policyId"], json!({"policyId": id}))
}

pub fn say(manifest: &Manifest) -> Value {
    let mode = manifest
        .control
        .chat
        .as_ref()
        .expect("the tool is offered only with its mode");
    object_with_role(
        manifest,
        &["text"],
        json!({"text": text(mode.max_say_chars)}),
    )
}

fn artifact_properties(manifest: &Manifest) -> Value {
    let runtimes = manifest
        .control
        .policy
        .iter()
        .flat_map(|limits| &limits.runtimes);
    let files = includable(manifest);
    let include = (!files.is_empty()).then(|| {
        about(
            "Skill files to put before JS code, each as <skill>/<path>.",
            set_of(&files, MAX_POLICY_INCLUDES),
        )
    });
    let code = json!({"type": "string", "minLength": 1});
    let has_js = runtimes.clone().any(|runtime| *runtime == Runtime::Js);
    let for_js = |description, schema| has_js.then(|| about(description, schema));
    json!({
        "runtime": one_of(runtimes.map(|runtime| runtime.as_str())),
        "code": about("For js, one file's text; for wasm, the module in standard base64.", code),
        "modules": for_js(
            "In place of code: the text of each .js, .ts or .json file, by its path. With base, null removes one.",
            json!({"type": "object", "additionalProperties": {"anyOf": [{"type": "string"}, {"type": "null"}]}}),
        ),
        "entry": for_js("The path of the module that exports think.", text(200)),
        "base": for_js(
            "Start from the modules of this version, or of your last practice, and send only those that differ.",
            json!({"anyOf": [at_least(1), one_of(["practice"])]}),
        ),
        "include": include,
    })
}

fn intents(manifest: &Manifest) -> Value {
    json!({"type": "array", "items": intent(manifest), "minItems": 1, "maxItems": batch_size(manifest)})
}

/// The first of these that fits: every kind with its docs, every kind without, the kinds' names alone.
fn intent(manifest: &Manifest) -> Value {
    const POINTER: &str =
        "game_briefing's topic intent/<kind> explains each kind and its parameters.";
    let variants = || {
        declared(manifest).map(|(kind, intent, params)| {
            (
                intent,
                closed_object(Reader::Model, Some((TAG, kind)), params),
            )
        })
    };
    let documented = || {
        let variants =
            variants().map(|(intent, variant)| about(&doc_with_roles(manifest, intent), variant));
        json!({"oneOf": variants.collect::<Value>()})
    };
    let bare = || {
        about(
            POINTER,
            json!({"oneOf": variants().map(|(_, variant)| without_docs(variant)).collect::<Value>()}),
        )
    };
    let open = |kind: Value| {
        about(
            POINTER,
            json!({"type": "object", "properties": {TAG: kind}, "required": [TAG]}),
        )
    };
    let named = || open(json!({"type": "string", "enum": Vec::from_iter(manifest.intents.keys())}));
    let candidates: [&dyn Fn() -> Value; 3] = [&documented, &bare, &named];
    let too_deep = manifest.intent_schema.reach().depth > INTENT_DEPTH_MAX;
    let mut schemas = candidates
        .into_iter()
        .skip(if too_deep { 2 } else { 0 })
        .map(|candidate| candidate());
    schemas
        .find(|schema| units(schema) <= INTENTS_MAX)
        .unwrap_or_else(|| open(json!({"type": "string"})))
}

fn without_docs(schema: Value) -> Value {
    match schema {
        Value::Array(items) => items.into_iter().map(without_docs).collect(),
        Value::Object(members) => {
            // A field that is named `description` has a schema there, not a text.
            let kept = members
                .into_iter()
                .filter(|(key, value)| key != "description" || !value.is_string());
            kept.map(|(key, value)| (key, without_docs(value)))
                .collect()
        }
        leaf => leaf,
    }
}

fn has_events(manifest: &Manifest) -> bool {
    !manifest.event_kinds().is_empty()
}

fn event_kinds(description: &str, manifest: &Manifest) -> Option<Value> {
    has_events(manifest)
        .then(|| about(description, set_of(manifest.event_kinds(), EVENT_KINDS_MAX)))
}

/// The arguments of a tool that is asked of a seat.
fn object_with_role(manifest: &Manifest, required: &[&str], mut properties: Value) -> Value {
    properties["role"] = about(
        "Needed only if you command several roles.",
        one_of(&manifest.roles),
    );
    closed(required, properties)
}

/// A property that is `null` is one that this game does not have. [`drop_absent`] takes those out.
fn closed(required: &[&str], properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn drop_absent(object: &mut Value) {
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        properties.retain(|_, schema| !schema.is_null());
    }
}

/// Any string, if the names are too many to list.
fn one_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    let names: Value = names
        .into_iter()
        .map(|name| Value::from(name.as_ref()))
        .collect();
    if units(&names) <= NAMES_MAX {
        json!({"type": "string", "enum": names})
    } else {
        json!({"type": "string"})
    }
}

fn set_of(names: impl IntoIterator<Item = impl AsRef<str>>, max: usize) -> Value {
    json!({"type": "array", "items": one_of(names), "maxItems": max, "uniqueItems": true})
}

fn non_empty(mut list: Value) -> Value {
    list["minItems"] = 1.into();
    list
}

fn integer(min: u32, max: u32) -> Value {
    json!({"type": "integer", "minimum": min, "maximum": max})
}

fn at_least(min: u32) -> Value {
    json!({"type": "integer", "minimum": min})
}

fn text(max_length: usize) -> Value {
    json!({"type": "string", "minLength": 1, "maxLength": max_length})
}

fn about(description: &str, mut schema: Value) -> Value {
    if !description.is_empty() {
        schema["description"] = description.into();
    }
    schema
}
