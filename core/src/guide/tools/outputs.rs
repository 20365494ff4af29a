//! The tools' output schemas. A client throws away a result that does not fit, so these name members
//! and their types, but close no object and list no codes.
//!
//! An observation has no schema here: a page of one, or some of its fields, would not fit it.

use serde_json::{Value, json};

pub fn briefing() -> Value {
    let briefing = json!({
        "controlPlane": "integer", "phase": "string", "game": "object", "seat": "object", "start": ["string"],
        "observationScope": "object", "teams": ["string"], "alliances": "any", "roles": ["string"],
        "scopes": ["string"], "mandate": "object", "intents": ["string"], "topics": ["string"],
        "skills": [{"name": "string", "description": "string"}], "surfaceHash": "string", "commands": ["object"],
    });
    let topic = json!({
        "topic": "string", "page": "integer", "pages": "integer", "text": "string",
        "next": {"topic": "string", "page": "integer"},
    });
    any_members_of([briefing, topic])
}

pub fn observe() -> Value {
    any_members_of([observed(), lobby()])
}

pub fn act() -> Value {
    any_members_of([json!({"acks": [ack()]})])
}

pub fn sequence() -> Value {
    any_members_of([
        json!({"ok": "boolean", "id": "integer", "code": "string", "acks": [[ack()]]}),
        invalid(),
    ])
}

pub fn wait() -> Value {
    let waited = json!({
        "outcome": "string", "events": ["object"],  "eventsDropped": "integer",
        "omitted": ["string"], "signals": "object", "wake": "string", "toMove": "boolean",
        "secondsLeft": "number", "rolesToMove": ["string"], "policy": "object",
    });
    any_members_of([waited, observed(), lobby()])
}

pub fn ready() -> Value {
    any_members_of([lobby()])
}

pub fn skill() -> Value {
    any_members_of([json!({
        "name": "string", "path": "string", "offset": "integer", "total": "integer", "text": "string",
        "next": "integer",
    })])
}

pub fn deploy() -> Value {
    any_members_of([json!({
        "ok": "boolean", "version": "integer", "probe": stats(), "error": error(), "approval": approval(),
    })])
}

pub use deploy as rollback;

pub fn status() -> Value {
    let status =
        json!({"version": "integer|null", "approval": approval(), "activationError": "string"});
    let mut schema = any_members_of([json!({"policy": merged([stats(), status])})]);
    schema["properties"]["policy"]["type"] = json!(["object", "null"]);
    schema
}

pub fn practice() -> Value {
    let totals = json!({"failures": "integer", "rejections": "integer", "cost": "object"});
    let one_game = json!({
        "ok": "boolean", "code": "string", "outcome": "string", "ticks": "integer", "report": "any",
        "seed": "integer", "run": "string", "policy": merged([stats(), totals]), "profile": "object", "wallMs": "number",
    });
    let comparison = json!({
        "verdict": "string", "games": "integer", "score": "number", "interval": {"low": "number", "high": "number"},
        "unfinished": "integer", "outOfTime": "boolean",
    });
    any_members_of([one_game, comparison, outcomes()])
}

pub fn ladder() -> Value {
    let place = json!({
        "policyId": "string", "rank": "integer|null", "rating": "number", "skill": "number", "uncertainty": "number",
    });
    let standing = merged([place, outcomes()]);
    let played = json!({
        "at": "integer", "outcome": "string", "rating": "number", "failed": "boolean", "error": "string", "opponents": ["string"],
    });
    any_members_of([json!({
        "size": "integer", "top": [standing], "entries": [standing], "policyId": "string", "matches": [played],
    })])
}

pub fn withdraw() -> Value {
    any_members_of([json!({"policyId": "string"})])
}

fn outcomes() -> Value {
    json!({"wins": "integer", "losses": "integer", "draws": "integer"})
}

pub fn review() -> Value {
    let row = json!({
        "tick": "integer", "events": "array", "observation": "any", "logs": ["string"], "errors": [error()],
        "intents": [{"intent": "any", "ack": ack()}],
    });
    let review = json!({
        "run": "string", "ticks": "integer", "rows": [row], "nextFrom": "integer", "logsDropped": "object",
        "errorsDropped": "object",
    });
    any_members_of([review, observed()])
}

pub fn publish() -> Value {
    any_members_of([json!({"policyId": "string", "ok": "boolean", "approval": approval()})])
}

pub fn say() -> Value {
    any_members_of([json!({"ok": "boolean", "tick": "integer|null"})])
}

fn observed() -> Value {
    json!({
        "observation": "any", "page": "integer", "pages": "integer", "tick": "integer|null", "next": "object",
        "items": "object",
        "messages": [{"from": "string", "tick": "integer|null", "text": "string", "ping": "any"}],
    })
}

fn lobby() -> Value {
    json!({
        "phase": "string", "seat": "object|null", "match": "any", "you": {"ready": "boolean"},
        "startsWhen": {"kind": "string", "inSeconds": "number"}, "instruction": "string",
        "previousMatch": "object|null",
    })
}

fn invalid() -> Value {
    json!({"schemaCode": "string", "path": "array", "expected": "string"})
}

fn ack() -> Value {
    merged([
        json!({"ok": "boolean", "code": "string", "gameCode": "string", "signalCode": "string"}),
        invalid(),
    ])
}

fn error() -> Value {
    json!({"code": "string", "message": "string", "stack": ["string"], "tick": "integer"})
}

fn approval() -> Value {
    json!({"id": "string", "kind": "string", "version": "integer|null", "status": "string"})
}

fn stats() -> Value {
    json!({
        "version": "integer", "runtime": "string", "calls": "integer", "successfulCalls": "integer",
        "consecutiveFailures": "integer", "timeouts": "integer", "errors": "integer", "meanMs": "number",
        "maxMs": "number", "meanCpuMs": "number", "maxCpuMs": "number", "maxFuel": "integer", "intentsEmitted": "integer",
        "intentsRejected": [{"code": "string", "count": "integer"}],
        "lastInvalid": invalid(), "firstError": error(), "lastError": error(), "unhandledRejections": "integer",
        "logs": ["string"], "spent": "boolean",
        "replacedByBot": "boolean", "missedRounds": "integer",
    })
}

fn merged<const N: usize>(sketches: [Value; N]) -> Value {
    sketches
        .iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, member)| (key, member.clone()))
        .collect()
}

fn any_members_of<const N: usize>(sketches: [Value; N]) -> Value {
    schema_of(&merged(sketches))
}

/// A sketch is a value with the name of a type in place of each leaf.
fn schema_of(sketch: &Value) -> Value {
    match sketch {
        Value::Object(members) => {
            let properties: Value = members
                .iter()
                .map(|(key, member)| (key, schema_of(member)))
                .collect();
            json!({"type": "object", "properties": properties})
        }
        Value::Array(item) => json!({"type": "array", "items": schema_of(&item[0])}),
        Value::String(name) if name == "any" => json!({}),
        Value::String(names) if names.contains('|') => {
            json!({"type": Vec::from_iter(names.split('|'))})
        }
        name => json!({"type": name}),
    }
}
