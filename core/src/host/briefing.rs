//! Answers an agent's requests for the guide, from a seat or from the lobby.

use std::sync::Arc;

use super::args::{Arg, MAX_SAFE_INTEGER};
use super::mandate::Settings;
use super::{Error, Game, Match};
use crate::data::{Emit, Tape, Value};
use crate::guide::{Briefed, Guide};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::SchemaCode;

const MAX_PAGE: u64 = 10_000;
const MATCH_DATA_TOPIC: &str = "match-data";

/// The topic and page that `{topic?, page?}` asks for; `None` for the core briefing.
fn read_topic<'a>(args: &Arg<'a>) -> Result<Option<(&'a str, usize)>, Error> {
    let page = args
        .closed(&["topic", "page"])?
        .get("page")
        .optional(|page| page.int(1..=MAX_PAGE))?;
    let topic = if page.is_some() {
        args.get("topic").str().map(Some)
    } else {
        args.get("topic").optional(Arg::str)
    };
    Ok(topic?.map(|topic| (topic, page.unwrap_or(1) as usize)))
}

/// `match_data` is asked for only by the topic of that name.
fn brief(
    guide: &Guide,
    args: &Arg<'_>,
    seat: &Briefed<'_>,
    match_data: impl FnOnce() -> Result<Option<Tape>, Error>,
) -> Result<Tape, Error> {
    let Some((topic, page)) = read_topic(args)? else {
        return Ok(guide.briefing(seat));
    };
    let data = if topic == MATCH_DATA_TOPIC {
        match_data()?
    } else {
        None
    };
    let find = |page| guide.topic(topic, page, data.as_ref().map(Tape::root));
    find(page)
        .map(|found| found.to_tape())
        .ok_or_else(|| match find(1) {
            Some(first) => args.get("page").fault(
                SchemaCode::Range,
                format_args!("number (integer 1..{})", first.pages),
            ),
            None => args.get("topic").fault(
                SchemaCode::Enum,
                "a name from the briefing's topics, without its summary and with any <…> filled in",
            ),
        })
}

/// For a role that has no seat, though it may have a reservation for `team`.
pub(crate) fn brief_unseated(
    guide: &Guide,
    args: &Arg<'_>,
    team: Option<usize>,
    role: usize,
    settings: &Settings,
) -> Result<Tape, Error> {
    let (scopes, mandate) = (settings.scopes.to_tape(), settings.mandate.tape.root());
    let seat = Briefed {
        in_match: false,
        team,
        role,
        teams: None,
        alliances: None,
        scopes: scopes.root(),
        mandate,
    };
    brief(guide, args, &seat, || Ok(None))
}

/// What a commander with the default settings is told in the lobby, by `{role?, topic?, page?}`.
pub fn preview_briefing(manifest: &Arc<Manifest>, request: Value<'_>) -> Result<Tape, Error> {
    let request = Arg::from_game("Arguments", Some(request));
    let role = request
        .closed(&["role", "topic", "page"])?
        .get("role")
        .optional(|role| role.name_in(&manifest.roles))?;
    let args =
        object! { "topic" => request.get("topic").raw(), "page" => request.get("page").raw() };
    let args = Arg::from_game("Arguments", Some(args.root()));
    brief_unseated(
        &Guide::new(manifest),
        &args,
        None,
        role.unwrap_or(0),
        &Settings::default_for(manifest)?,
    )
}

/// By `{name, path, offset?}`.
pub(crate) fn read_skill(guide: &Guide, args: &Arg<'_>) -> Result<Tape, Error> {
    let (name, path) = (
        args.closed(&["name", "path", "offset"])?
            .get("name")
            .str()?,
        args.get("path").str()?,
    );
    let offset = args
        .get("offset")
        .optional(|offset| offset.int(0..=MAX_SAFE_INTEGER))?
        .unwrap_or(0);
    guide
        .skill_page(name, path, offset as usize)
        .map(|page| page.to_tape())
        .ok_or_else(|| {
            if guide.skills().iter().all(|skill| skill.name != name) {
                args.get("name")
                    .fault(SchemaCode::Enum, "one of the briefing's skills")
            } else if guide.skill_page(name, path, 0).is_none() {
                args.get("path")
                    .fault(SchemaCode::Enum, "SKILL.md, or a file that it names")
            } else {
                args.get("offset")
                    .fault(SchemaCode::Range, "0, or the `next` of an earlier part")
            }
        })
}

impl<G: Game> Match<G> {
    pub(super) fn briefing(&mut self, place: usize, args: &Arg<'_>) -> Result<Tape, Error> {
        let (state, in_match) = (&self.seats[place], !self.is_in_lobby(place));
        let scopes = state.scopes.to_tape();
        let seat = Briefed {
            in_match,
            team: Some(state.seat.team),
            role: state.seat.role,
            teams: Some(&self.sides.teams),
            alliances: self.sides.alliances.as_ref().map(Tape::root),
            scopes: scopes.root(),
            mandate: state.mandate.tape.root(),
        };
        brief(self.host.guide()?, args, &seat, || {
            in_match
                .then(|| self.guarded.match_data(state.seat))
                .transpose()
        })
    }
}
