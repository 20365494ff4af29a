//! Reads a manifest's members. Their order here is the order in which faults are reported.

use serde_json::Value;

use super::control::{has_turns, read_control};
use super::intents::read_intents;
use super::pace::read_pace;
use super::roles::A_ROLE;
use super::scope::read_scope;
use super::signals::read_signals;
use super::skills::read_skills;
use super::topics::read_topics;
use super::{DOC_MAX, Manifest, Names, ROLE_DOC_MAX, defaults};
use crate::schema::cursor::{Cursor, read};
use crate::schema::grammar::Grammar;
use crate::schema::names::KnownMembers;
use crate::schema::parse::read_json;
use crate::schema::read::{NodeReader, fields_of, type_of};
use crate::schema::{Faults, Kind, Schema};

static GAME_ID: Grammar = Grammar::new("^[a-z][a-z0-9-]*$", 48);

const MEMBERS: &[&str] = &[
    "id",
    "version",
    "title",
    "doc",
    "tickRate",
    "teams",
    "roles",
    "errors",
    "opponents",
    "roleDocs",
    "topics",
    "intents",
    "observation",
    "observationScope",
    "view",
    "observer",
    "report",
    "matchData",
    "lobby",
    "directive",
    "limits",
    "event",
    "matchOptions",
    "skills",
    "control",
    "signals",
];

impl Manifest {
    /// Reads a manifest from JSON text, or reports every rule that it breaks.
    pub fn parse(text: &str) -> Result<Self, Faults> {
        read_json(text, Self::from_json)
    }

    /// Reads a manifest that is already JSON, or reports every rule that it breaks.
    pub fn from_json(json: Value) -> Result<Self, Faults> {
        let manifest = read(&json, read_manifest)?;
        Ok(Self { json, ..manifest })
    }
}

fn read_manifest(at: &Cursor<'_>) -> Option<Manifest> {
    at.require(
        at.present()?.is_object(),
        "a manifest must be a JSON object",
    )?;
    let root = at.members(MEMBERS)?;
    let id = root.get("id").name(&GAME_ID);
    let version = root
        .get("version")
        .or(defaults::VERSION.to_owned(), |at| at.text(1..=64));
    let title = root
        .get("title")
        .or(id.clone().unwrap_or_default(), |at| at.text(1..=200));
    let doc = root.get("doc").or(String::new(), |at| at.text(1..=DOC_MAX));
    let pace = read_pace(&root.get("tickRate"), has_turns(&root.get("control")));
    let teams = NodeReader::ROOT.values(&root.get("teams"));
    let roles = read_roles(&root);
    let errors = root.get("errors").or(only(defaults::ERROR), |at| {
        NodeReader::MAY_BE_EMPTY.values(at)
    });
    let opponents = read_opponents(&root.get("opponents"));
    let role_docs = read_role_docs(&root.get("roleDocs"), roles.as_ref());
    let topics = root.get("topics").or(Default::default(), read_topics);
    let intents = read_intents(&root.get("intents"), roles.as_ref());
    let observation = read_observation(&root.get("observation"));
    let observation_scope = root
        .get("observationScope")
        .optional(|at| read_scope(at, roles.as_ref()));
    let view = root.get("view").or(defaults::empty_object(), read_node);
    let observer = root.get("observer").optional(read_node);
    let report = root.get("report").or(defaults::empty_object(), read_node);
    let match_data = root.get("matchData").optional(read_obj);
    let lobby = root.get("lobby").optional(read_obj);
    let directive = root.get("directive").or(defaults::empty_object(), read_obj);
    let limits = root.get("limits").optional(read_options);
    let event = root
        .get("event")
        .or((defaults::no_event(), Names::new()), read_event);
    let match_options = root.get("matchOptions").optional(read_options);
    let skills = root.get("skills").or(Vec::new(), |at| {
        read_skills(at, &root.get("id"), id.as_deref())
    });
    let (control, signal_limits) =
        read_control(&root.get("control"), pace, root.get("signals").is_written());
    let signals = read_signals(&root, roles.as_ref(), signal_limits);
    let (intents, intent_schema) = intents?;
    let (event, event_kinds) = event?;
    Some(Manifest {
        id: id?,
        version: version?,
        title: title?,
        doc: doc?,
        tick_rate: pace.tick_rate()?,
        teams: teams?,
        roles: roles?,
        errors: errors?,
        opponents: opponents?,
        role_docs: role_docs?,
        topics: topics?,
        intents,
        intent_schema,
        observation: observation?,
        observation_scope: observation_scope?,
        view: view?,
        observer: observer?,
        report: report?,
        match_data: match_data?,
        lobby: lobby?,
        directive: directive?,
        limits: limits?,
        event,
        event_kinds,
        match_options: match_options?,
        skills: skills?,
        control: control?,
        signals: signals?,
        json: Value::Null,
    })
}

fn only(name: &str) -> Names {
    Names::from([name.to_owned()])
}

fn read_roles(root: &KnownMembers<'_>) -> Option<Names> {
    let at = root.get("roles");
    at.require(
        at.is_written() || !root.get("signals").is_written(),
        "is required, since the manifest has signals",
    )?;
    at.or(only(defaults::ROLE), |at| NodeReader::ROOT.values(at))
}

/// A seat that nobody holds needs a bot, so a game that names no level still has one.
fn read_opponents(at: &Cursor<'_>) -> Option<Names> {
    let levels = at.or(Names::new(), |at| NodeReader::MAY_BE_EMPTY.values(at))?;
    Some(if levels.is_empty() {
        only(defaults::OPPONENT)
    } else {
        levels
    })
}

fn read_role_docs(at: &Cursor<'_>, roles: Option<&Names>) -> Option<Vec<String>> {
    at.or(vec![String::new(); roles.map_or(0, Names::len)], |at| {
        at.per_name(roles, A_ROLE, |doc| {
            doc.or(String::new(), |doc| doc.text(1..=ROLE_DOC_MAX))
        })
    })
}

fn read_node(at: &Cursor<'_>) -> Option<Schema> {
    NodeReader::ROOT.node(at)
}

fn read_obj(at: &Cursor<'_>) -> Option<Schema> {
    NodeReader::ROOT.node_of(at, "obj")
}

fn read_observation(at: &Cursor<'_>) -> Option<Schema> {
    let schema = read_node(at);
    if let Some(fields) = fields_of(at) {
        let phase = fields.member("phase");
        phase.require(
            !phase.is_written(),
            "the name is reserved: it tells an agent that it is in the lobby",
        );
    }
    schema
}

/// An object in which leaving a field out means the game's default.
fn read_options(at: &Cursor<'_>) -> Option<Schema> {
    let schema = read_obj(at);
    for (_, field) in fields_of(at)?.entries()? {
        field.require(
            matches!(type_of(&field), Some("opt") | None),
            "must be an opt node",
        );
    }
    schema
}

/// Gives the schema, and the kinds of event that it lists.
fn read_event(at: &Cursor<'_>) -> Option<(Schema, Names)> {
    let schema = NodeReader::EVENT.node_of(at, "obj");
    let fields = fields_of(at)?;
    for (name, wanted) in [("tick", "int"), ("kind", "enum")] {
        let field = fields.member(name);
        let fits = field.is_written() && type_of(&field).is_none_or(|found| found == wanted);
        field.require(fits, format_args!("must be a required {wanted} field"));
    }
    let schema = schema?;
    // Any other shape has been reported above.
    if let Kind::Obj { fields, .. } = &schema.kind
        && let Kind::Enum { values } = &fields.get("kind")?.schema.kind
    {
        let kinds = values.clone();
        return Some((schema, kinds));
    }
    None
}
