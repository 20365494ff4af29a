//! Reads what a tool's arguments have beyond those of the seat's call, and the bounds that its schema adds.

use std::sync::Arc;

use crate::data::{Emit, Map, Tape, Value};
use crate::guide::{Tool, batch_size};
use crate::host::args::{Arg, MAX_SAFE_INTEGER};
use crate::host::{Error, ErrorCode, Method};
use crate::manifest::{Manifest, Names};
use crate::schema::{Kind, SchemaCode};

const MAX_EVENT_KINDS: usize = 16;

/// A call, ready for the seat or the lobby.
pub(super) struct Asked {
    pub method: Method,
    pub role: usize,
    /// Whether a follow-up call has to name the role.
    pub must_name_role: bool,
    pub args: Arc<Tape>,
    /// For `observe`: the top-level fields to keep.
    pub fields: Option<Vec<String>>,
    /// For `observe`: the page, from 1.
    pub page: usize,
}

fn at_least_one(list: &Arg<'_>, count: usize) -> Result<(), Error> {
    if count > 0 {
        Ok(())
    } else {
        Err(list.fault(SchemaCode::Range, "an array of at least one item"))
    }
}

/// The intents themselves are answered one by one, by the seat.
fn check_batch(manifest: &Manifest, intents: &Arg<'_>) -> Result<(), Error> {
    at_least_one(
        intents,
        intents
            .list(batch_size(manifest) as usize, |_| Ok(()))?
            .len(),
    )
}

fn check_event_kinds(manifest: &Manifest, kinds: &Arg<'_>) -> Result<(), Error> {
    kinds
        .optional(|kinds| {
            kinds
                .list(MAX_EVENT_KINDS, |_| Ok(()))
                .and_then(|_| kinds.names_in(manifest.event_kinds()))
        })
        .map(drop)
}

fn check_bounds(manifest: &Manifest, method: Method, args: &Arg<'_>) -> Result<(), Error> {
    match (method, manifest.control.sequence) {
        (Method::Act, _) => check_batch(manifest, &args.get("intents")),
        (Method::Wait, _) => check_event_kinds(manifest, &args.get("until")),
        (Method::Sequence, Some(mode)) => {
            args.get("steps").list(mode.max_steps as usize, |step| {
                step.closed(&["in", "intents"])?
                    .get("in")
                    .int(0..=mode.max_ticks_ahead.into())?;
                check_batch(manifest, &step.get("intents"))
            })?;
            check_event_kinds(manifest, &args.get("cancelOn"))
        }
        _ => Ok(()),
    }
}

fn read_fields(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<String>, Error> {
    let names: Names = if let Kind::Obj { fields, .. } = &manifest.observation.kind {
        fields.keys().cloned().collect()
    } else {
        Names::new()
    };
    let chosen = given.names_in(&names)?;
    at_least_one(given, chosen.len()).map(|()| {
        chosen
            .into_iter()
            .map(|index| names[index].clone())
            .collect()
    })
}

pub(super) fn read(
    manifest: &Manifest,
    tool: &Tool,
    method: Method,
    given: Option<Value<'_>>,
    held: &[usize],
) -> Result<Asked, Error> {
    let (args, schema) = (method.args(given), &tool.input_schema);
    let members: Vec<&str> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.as_str())
        .collect();
    args.closed(&members)?;
    check_bounds(manifest, method, &args)?;
    let is_observe = method == Method::Observe;
    let fields = args
        .get("fields")
        .optional(|fields| read_fields(manifest, fields))?;
    let page = if is_observe {
        args.get("page")
            .optional(|page| page.int(1..=MAX_SAFE_INTEGER))?
    } else {
        None
    };
    let named = args
        .get("role")
        .optional(|role| role.name_in(&manifest.roles))?;
    let role = match (named, held) {
        (Some(role), _) if held.contains(&role) => role,
        (None, [only]) => *only,
        (None, [first, ..]) if method == Method::Briefing => *first,
        (None, [_, ..]) => {
            return Err(args
                .get("role")
                .fault(SchemaCode::MissingField, "one of the briefing's commands"));
        }
        _ => return Err(ErrorCode::Forbidden.because("the token does not command this role")),
    };
    let is_own = |key: &str| key == "role" || (is_observe && matches!(key, "fields" | "page"));
    let passed = given
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|members| members.iter());
    let passed = Map(passed
        .map(|(key, value)| (key.as_str(), value))
        .filter(|(key, _)| !is_own(key))
        .collect());
    Ok(Asked {
        method,
        role,
        must_name_role: held.len() > 1,
        args: Arc::new(passed.to_tape()),
        fields,
        page: page.unwrap_or(1) as usize,
    })
}
