//! Decodes those arguments of the library's commands that have members of their own.

use super::config::unchecked;
use super::match_commands::{LOBBY_START, lobby_start};
use super::shape::shapes;
use crate::control::settings::Scope;
use crate::library::{
    CommanderIdentity, CommanderMetadata, HistoryQuery, Isolation, Label, Reservation,
    SettingsChange,
};
use crate::manifest::Manifest;
use crate::model::{Arg, Error};
use crate::schema::SchemaCode;

shapes! {
    const SETTINGS_CHANGE = SettingsChange {
        /// What the commander's agent may do.
        Optional scopes: "readonly Scope[]",
        /// Its members are laid over the old ones.
        Optional mandate: "Partial<MandateOf<M>>",
        /// The level of the built-in bot that stands in for the commander.
        Optional botLevel: "OpponentOf<M>",
    }

    const RESERVATION = Reservation {
        Required team: "TeamOf<M>",
        /// A value of `manifest.lobby`.
        Optional match: "Record<string, unknown>",
        Required start: "LobbyStart",
    }

    pub(super) const HISTORY_QUERY = HistoryQuery {
        Optional owner: "string",
        Optional commander: "string",
        /// The `next` of the page before.
        Optional before: "string",
        /// 1 to 1,000. The default is 50.
        Optional limit: "number",
    }
}

/// From `{name, kind, roles, isolation, metadata?}`.
pub(super) fn identity(manifest: &Manifest, given: &Arg<'_>) -> Result<CommanderIdentity, Error> {
    let given = Arg::from_game("Identity", Some(given.value()?));
    given.closed(&["name", "kind", "roles", "isolation", "metadata"])?;
    let name = Label::read(&given.get("name"))?;
    let kind = given.get("kind").word()?;
    let roles = given.get("roles");
    if roles.names_in(&manifest.roles)?.is_empty() {
        return Err(roles.fault(SchemaCode::Range, "an array of at least one role"));
    }
    let isolation = given.get("isolation");
    isolation.closed(&["independentSessions"])?;
    Ok(CommanderIdentity {
        name,
        kind,
        roles: roles.list(usize::MAX, |role| role.str().map(String::from))?,
        isolation: Isolation {
            independent_sessions: isolation.get("independentSessions").bool()?,
        },
        metadata: given.get("metadata").optional(metadata)?,
    })
}

fn metadata(given: &Arg<'_>) -> Result<CommanderMetadata, Error> {
    given.closed(&["provider", "model", "scaffoldVersion"])?;
    Ok(CommanderMetadata {
        provider: given.get("provider").optional(Label::read)?,
        model: given.get("model").optional(Label::read)?,
        scaffold_version: given.get("scaffoldVersion").optional(Label::read)?,
    })
}

/// From `{scopes?, mandate?, botLevel?}`.
pub(super) fn settings_change(
    manifest: &Manifest,
    given: &Arg<'_>,
) -> Result<SettingsChange, Error> {
    let given = Arg::from_game("Settings", given.raw());
    given.closed(SETTINGS_CHANGE.members)?;
    Ok(SettingsChange {
        scopes: given
            .get("scopes")
            .optional(|scopes| Scope::read_list(manifest, scopes))?,
        bot_level: given
            .get("botLevel")
            .optional(|level| level.name_in(&manifest.opponents))?,
        mandate: unchecked(&given.get("mandate")),
    })
}

/// From `{team, match?, start}`, or `null` for none.
pub(super) fn reservation(
    manifest: &Manifest,
    given: &Arg<'_>,
) -> Result<Option<Reservation>, Error> {
    if given.is_null() {
        return Ok(None);
    }
    given.closed(RESERVATION.members)?;
    Ok(Some(Reservation {
        team: given.get("team").name_in(&manifest.teams)?,
        preview: given
            .get("match")
            .fitting_declared(manifest.lobby.as_ref())?,
        start: lobby_start(given.get("start").closed(LOBBY_START.members)?)?,
    }))
}

/// From the members `owner`, `commander`, `before` and `limit`.
pub(super) fn history_query(args: &Arg<'_>) -> Result<HistoryQuery, Error> {
    Ok(HistoryQuery {
        owner: args
            .get("owner")
            .optional(Arg::exact_str)?
            .map(String::from),
        commander: args
            .get("commander")
            .optional(Arg::exact_str)?
            .map(String::from),
        before: args.get("before").optional(Arg::str)?.map(String::from),
        limit: args
            .get("limit")
            .optional(Arg::bounded)?
            .unwrap_or_default(),
    })
}
