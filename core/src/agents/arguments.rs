//! Reads what a tool's arguments have beyond those of the seat's call, and the bounds that its schema adds.

use crate::control::calls::CallRequest;
use crate::data::{Emit, Map, Tape, Value};
use crate::guide::{Tool, batch_size};
use crate::host::{Error, ErrorCode, Method};
use crate::manifest::Manifest;
use crate::model::{Arg, MAX_SAFE_INTEGER};
use crate::schema::SchemaCode;
use crate::wire::{call_arguments, read_call, read_fields};

const MAX_EVENT_KINDS: usize = 16;

/// A call of a tool whose own arguments have been checked.
pub(super) struct ToolRequest {
    method: Method,
    role: usize,
    /// Whether a follow-up call has to name the role.
    must_name_role: bool,
    /// Without the members that only the tool has.
    args: Tape,
    fields: Option<Vec<String>>,
    page: usize,
}

impl ToolRequest {
    pub fn method(&self) -> Method {
        self.method
    }

    pub fn role(&self) -> usize {
        self.role
    }

    /// The role's name, if a follow-up call has to give it.
    pub fn role_to_name<'a>(&self, manifest: &'a Manifest) -> Option<&'a str> {
        self.must_name_role
            .then(|| manifest.roles[self.role].as_str())
    }

    /// For `observe`: the top-level fields to keep.
    pub fn fields(&self) -> Option<Vec<&str>> {
        Some(self.fields.as_ref()?.iter().map(String::as_str).collect())
    }

    /// For `observe`: the page, from 1.
    pub fn page(&self) -> usize {
        self.page
    }

    /// The call for the seat or the lobby.
    pub fn to_seat_call(&self, manifest: &Manifest) -> CallRequest {
        read_call(manifest, self.method, Some(self.args.root()))
    }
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

/// `held` are the roles that the caller commands.
pub(super) fn read_request(
    manifest: &Manifest,
    tool: &Tool,
    method: Method,
    given: Option<Value<'_>>,
    held: &[usize],
) -> Result<ToolRequest, Error> {
    let (args, schema) = (call_arguments(method, given), &tool.input_schema);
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
    Ok(ToolRequest {
        method,
        role,
        must_name_role: held.len() > 1,
        args: passed.to_tape(),
        fields,
        page: page.unwrap_or(1) as usize,
    })
}
