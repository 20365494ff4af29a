//! Reads who a commander is, and how its owner has set it up.

use std::collections::BTreeMap;

use super::handle::Core;
use super::records::{Commander, Identity, Isolation, Json};
use crate::data::{Emit, Tape, Value};
use crate::host::args::Arg;
use crate::host::mandate::{Autonomy, Mandate, Scope, Settings};
use crate::host::{Controller, Error, Word};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

const MAX_LABEL_CHARS: usize = 80;
const METADATA: [&str; 3] = ["provider", "model", "scaffoldVersion"];

pub(super) fn is_owner_id(text: &str) -> bool {
    (8..=64).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

pub(super) fn read_owner(given: &Arg<'_>) -> Result<String, Error> {
    let owner = Some(given.str()?).filter(|owner| is_owner_id(owner));
    owner.map(String::from).ok_or_else(|| {
        given.fault(
            SchemaCode::Pattern,
            "string (8 to 64 of A-Z, a-z, 0-9, _ and -)",
        )
    })
}

fn read_label(given: &Arg<'_>) -> Result<String, Error> {
    let (text, fault) = (given.exact_str()?, |code| {
        given.fault(
            code,
            format_args!("string (1 to {MAX_LABEL_CHARS} characters, not blank)"),
        )
    });
    match text.trim_matches(|char: char| char.is_whitespace() || char == '\u{feff}') {
        _ if utf16_len(text) > MAX_LABEL_CHARS => Err(fault(SchemaCode::TooLong)),
        "" => Err(fault(SchemaCode::Pattern)),
        trimmed => Ok(trimmed.into()),
    }
}

impl Identity {
    pub fn read(manifest: &Manifest, given: Value<'_>) -> Result<Self, Error> {
        let given = Arg::from_game("Identity", Some(given));
        let name = read_label(
            &given
                .closed(&["name", "kind", "roles", "isolation", "metadata"])?
                .get("name"),
        )?;
        let kind = given
            .get("kind")
            .word_among(&[Controller::Agent, Controller::Policy])?
            .as_str()
            .into();
        let roles = given.get("roles");
        if roles.names_in(&manifest.roles)?.is_empty() {
            return Err(roles.fault(SchemaCode::Range, "an array of at least one role"));
        }
        let independent_sessions = given
            .get("isolation")
            .closed(&["independentSessions"])?
            .get("independentSessions")
            .bool()?;
        let metadata = given.get("metadata").optional(|metadata| {
            let members = metadata.closed(&METADATA)?.entries()?.into_iter();
            members
                .map(|(key, label)| Ok((key.to_owned(), read_label(&label)?)))
                .collect::<Result<BTreeMap<_, _>, Error>>()
        })?;
        let roles = roles.list(usize::MAX, |role| role.str().map(String::from))?;
        Ok(Self {
            name,
            kind,
            roles,
            isolation: Isolation {
                independent_sessions,
            },
            metadata,
        })
    }
}

impl Core {
    pub fn describe_settings(&self, settings: &Settings) -> Tape {
        object! {
            "scopes" => settings.scopes,
            "mandate" => settings.mandate.tape,
            "botLevel" => self.manifest.opponents[settings.bot_level],
        }
    }

    /// What no longer fits the manifest falls back to its default, piece by piece. That never gives an
    /// agent a scope or an autonomy that its owner had withheld.
    pub fn settings(&self, commander: &Commander) -> Settings {
        let (stored, mut settings) = (commander.settings.to_tape(), self.defaults.clone());
        let stored = Arg::from_game("Settings", Some(stored.root()));
        let granted = stored
            .get("scopes")
            .list(usize::MAX, |scope| Ok(scope.word::<Scope>().ok()))
            .unwrap_or_default();
        settings
            .scopes
            .retain(|scope| granted.contains(&Some(*scope)));
        settings.bot_level = stored
            .get("botLevel")
            .name_in(&self.manifest.opponents)
            .unwrap_or(settings.bot_level);
        // The default would be the laxer choice, so this stands unless the stored one can be read.
        let supervised = object! { "autonomy" => Autonomy::Supervised };
        settings.mandate = self
            .merge_mandate(&settings.mandate, supervised.root())
            .expect("every game has it");
        for (key, member) in stored.get("mandate").entries().unwrap_or_default() {
            if let Ok(merged) =
                self.merge_mandate(&settings.mandate, object! { key => member.raw() }.root())
            {
                settings.mandate = merged;
            }
        }
        settings
    }

    fn merge_mandate(&self, mandate: &Mandate, patch: Value<'_>) -> Result<Mandate, Error> {
        Mandate::read(
            &self.manifest,
            &Arg::from_game(
                "Mandate",
                Some(Tape::overlay(mandate.tape.root(), patch).root()),
            ),
        )
    }

    /// Replaces `scopes` and `botLevel`, and lays the members of `mandate` over the old ones. What the
    /// patch does not name stays as it is stored, even if this manifest has no use for it.
    pub fn patch_settings(&self, commander: &Commander, patch: Value<'_>) -> Result<Json, Error> {
        let (patch, stored) = (
            Arg::from_game("Settings", Some(patch)),
            commander.settings.to_tape(),
        );
        let scopes = patch
            .closed(&["scopes", "mandate", "botLevel"])?
            .get("scopes");
        let scopes = scopes.optional(|scopes| Scope::read_list(&self.manifest, scopes))?;
        let level = patch
            .get("botLevel")
            .optional(|level| level.name_in(&self.manifest.opponents))?;
        let mandate = patch.get("mandate").optional(|given| {
            let checked = self
                .merge_mandate(&self.settings(commander).mandate, given.value()?)?
                .tape;
            let Some(old) = stored.root().get("mandate") else {
                return Ok(checked);
            };
            Ok(Tape::overlay(old, given.value()?))
        })?;
        let level = level.map(|level| &self.manifest.opponents[level]);
        let changed = object! { "scopes" => scopes, "mandate" => mandate, "botLevel" => level };
        Ok(Json::of(&Tape::overlay(stored.root(), changed.root())))
    }
}
