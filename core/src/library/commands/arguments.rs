//! Decodes the arguments of commands that have more than one member.

use std::collections::BTreeMap;

use crate::data::{Emit, Value};
use crate::host::args::Arg;
use crate::host::holds::StartsWhen;
use crate::host::mandate::Scope;
use crate::host::{Controller, Error, Word};
use crate::library::context::SettingsPatch;
use crate::library::history::PageRequest;
use crate::library::records::{Identity, Isolation, Position, is_owner_id};
use crate::library::routing::SeatOffer;
use crate::manifest::Manifest;
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

const MAX_LABEL_CHARS: usize = 80;
const METADATA: [&str; 3] = ["provider", "model", "scaffoldVersion"];
const DEFAULT_PAGE_LIMIT: u64 = 50;
const MAX_PAGE_LIMIT: u64 = 1000;

pub(super) fn read_owner(given: &Arg<'_>) -> Result<String, Error> {
    let owner = given.str()?;
    if !is_owner_id(owner) {
        return Err(given.fault(
            SchemaCode::Pattern,
            "string (8 to 64 of A-Z, a-z, 0-9, _ and -)",
        ));
    }
    Ok(owner.into())
}

fn read_label(given: &Arg<'_>) -> Result<String, Error> {
    let text = given.exact_str()?;
    let fault = |code| {
        given.fault(
            code,
            format_args!("string (1 to {MAX_LABEL_CHARS} characters, not blank)"),
        )
    };
    if utf16_len(text) > MAX_LABEL_CHARS {
        return Err(fault(SchemaCode::TooLong));
    }
    match text.trim_matches(|char: char| char.is_whitespace() || char == '\u{feff}') {
        "" => Err(fault(SchemaCode::Pattern)),
        trimmed => Ok(trimmed.into()),
    }
}

fn read_metadata(given: &Arg<'_>) -> Result<BTreeMap<String, String>, Error> {
    let members = given.closed(&METADATA)?.entries()?.into_iter();
    members
        .map(|(key, label)| Ok((key.to_owned(), read_label(&label)?)))
        .collect()
}

/// From `{name, kind, roles, isolation, metadata?}`.
pub(super) fn read_identity(manifest: &Manifest, given: Value<'_>) -> Result<Identity, Error> {
    let given = Arg::from_game("Identity", Some(given));
    given.closed(&["name", "kind", "roles", "isolation", "metadata"])?;
    let name = read_label(&given.get("name"))?;
    let kind = given
        .get("kind")
        .word_among(&[Controller::Agent, Controller::Policy])?;
    let roles = given.get("roles");
    if roles.names_in(&manifest.roles)?.is_empty() {
        return Err(roles.fault(SchemaCode::Range, "an array of at least one role"));
    }
    let isolation = given.get("isolation");
    isolation.closed(&["independentSessions"])?;
    Ok(Identity {
        name,
        kind: kind.as_str().into(),
        roles: roles.list(usize::MAX, |role| role.str().map(String::from))?,
        isolation: Isolation {
            independent_sessions: isolation.get("independentSessions").bool()?,
        },
        metadata: given.get("metadata").optional(read_metadata)?,
    })
}

/// From `{scopes?, mandate?, botLevel?}`.
pub(super) fn read_settings_patch(
    manifest: &Manifest,
    given: Value<'_>,
) -> Result<SettingsPatch, Error> {
    let given = Arg::from_game("Settings", Some(given));
    given.closed(&["scopes", "mandate", "botLevel"])?;
    Ok(SettingsPatch {
        scopes: given
            .get("scopes")
            .optional(|scopes| Scope::read_list(manifest, scopes))?,
        bot_level: given
            .get("botLevel")
            .optional(|level| level.name_in(&manifest.opponents))?,
        mandate: given.get("mandate").raw().map(|members| members.to_tape()),
    })
}

/// From `{team, match?, start}`, or `null` for none.
pub(super) fn read_offer(manifest: &Manifest, given: &Arg<'_>) -> Result<Option<SeatOffer>, Error> {
    if given.is_null() {
        return Ok(None);
    }
    given.closed(&["team", "match", "start"])?;
    Ok(Some(SeatOffer {
        team: given.get("team").name_in(&manifest.teams)?,
        preview: given
            .get("match")
            .fitting_declared(manifest.lobby.as_ref())?,
        start: StartsWhen::read(given.get("start").closed(&["kind", "at"])?)?,
    }))
}

/// From `{owner?, commander?, before?, limit?}`.
pub(super) fn read_page_request(args: &Arg<'_>) -> Result<PageRequest, Error> {
    let read_name = |given: &Arg<'_>| given.exact_str().map(String::from);
    let read_cursor = |given: &Arg<'_>| {
        Position::from_cursor(given.str()?)
            .ok_or_else(|| given.fault(SchemaCode::Pattern, "the `next` of an earlier page"))
    };
    Ok(PageRequest {
        owner: args.get("owner").optional(read_name)?,
        commander: args.get("commander").optional(read_name)?,
        before: args.get("before").optional(read_cursor)?,
        limit: args
            .get("limit")
            .optional(|limit| limit.int(1..=MAX_PAGE_LIMIT))?
            .unwrap_or(DEFAULT_PAGE_LIMIT) as usize,
    })
}
