//! Decodes the request for a series, and the options of the ladder.

use super::artifact::policy_source;
use super::config::unchecked;
use super::shape::shapes;
use crate::data::Value;
use crate::host::read_alliances;
use crate::host::series::{MAX_ENTRANTS, MAX_SCENARIOS};
use crate::library::LadderConfig;
use crate::manifest::Manifest;
use crate::model::{Arg, Error};
use crate::schema::SchemaCode;
use crate::series::{Entrant, GameSetting, Margin, Player, Scenario, SeriesRequest};

shapes! {
    const SERIES_REQUEST = SeriesRequest {
        /// 2 to 64, or from 1 if the game has one side.
        Required entrants: "readonly Entrant[]",
        /// In all. It is rounded up, so that every entrant plays every side and scenario equally
        /// often.
        Required games: "number",
        /// It decides the seeds of all games. The default is 1.
        Optional seed: "number",
        /// Laid over the host's `matchOptions`. Give this or `scenarios`.
        Optional options: "MatchOptionsOf<M>",
        Optional scenarios: "readonly Scenario[]",
        Optional teams: "readonly TeamOf<M>[]",
        /// Each is one side. Without them, each team is.
        Optional alliances: "Readonly<Record<string, readonly TeamOf<M>[]>>",
        /// The bots in the roles that an entrant leaves open. The default is the second strongest.
        Optional allies: "OpponentOf<M>",
        /// The teams that still play then draw. The default is 100,000.
        Optional maxTicks: "number",
        /// Counted work for each policy call, with which every machine gives the same result. The
        /// default is the host's.
        Optional fuel: "number",
        /// Stops as soon as it is clear how the second of two entrants compares with the first.
        Optional compare: "boolean | CompareOptions",
    }

    /// One competitor. Give it `roles`, or one kind of player for all the roles that it can play, or
    /// both.
    const ENTRANT = Entrant {
        Required name: "string",
        Optional artifact: "PolicyArtifact",
        Optional bot: "OpponentOf<M>",
        Optional commander: "CommanderAddress",
        /// With `commander`. The default is the active version of each of its roles.
        Optional version: "number",
        /// An entry of the pool.
        Optional policyId: "string",
        Optional roles: "Partial<Record<RoleOf<M>, RolePlayer>>",
    }

    /// Who plays one role of an entrant. Give one kind.
    const ROLE_PLAYER = RolePlayer {
        Optional artifact: "PolicyArtifact",
        Optional bot: "OpponentOf<M>",
        Optional commander: "CommanderAddress",
        /// With `commander`. The default is its active version.
        Optional version: "number",
        /// An entry of the pool.
        Optional policyId: "string",
    }

    const COMMANDER_ADDRESS = CommanderAddress {
        Required owner: "string",
        Required id: "string",
    }

    const SCENARIO = Scenario {
        Required name: "string",
        /// Laid over the host's `matchOptions`.
        Optional options: "MatchOptionsOf<M>",
    }

    const COMPARE_OPTIONS = CompareOptions {
        /// Scores within this of a half count as equal, from 0 to 0.25. The default is 0.05.
        Optional margin: "number",
    }

    /// Hosts that share a ladder should agree on all but the first two.
    pub(super) const LADDER_OPTIONS = LadderOptions {
        /// The default is one more than the threads for practice.
        Optional matchesAtOnce: "number",
        /// The most that this host starts. Without it, a match starts whenever there is room.
        Optional matchesPerMinute: "number",
        /// Laid over the host's `matchOptions`. Give this or `scenarios`.
        Optional options: "MatchOptionsOf<M>",
        /// Each match plays all of them.
        Optional scenarios: "readonly Scenario[]",
        Optional teams: "readonly TeamOf<M>[]",
        /// Each is one side. Without them, each team is.
        Optional alliances: "Readonly<Record<string, readonly TeamOf<M>[]>>",
        /// The bots in the other roles. The default is the second strongest.
        Optional allies: "OpponentOf<M>",
        /// The teams that still play then draw. The default is 100,000.
        Optional maxTicks: "number",
        /// Counted work for each policy call. The default is the host's.
        Optional fuel: "number",
    }
}

const KINDS_OF_PLAYER: [&str; 4] = ["artifact", "bot", "commander", "policyId"];
const ONE_PLAYER: &str = "an object with one of artifact, bot, commander and policyId";

/// `None` if `given` names no player.
fn player(manifest: &Manifest, given: &Arg<'_>) -> Result<Option<Player>, Error> {
    let kinds = KINDS_OF_PLAYER.into_iter();
    let kinds: Vec<_> = kinds
        .filter(|kind| given.get(kind).raw().is_some())
        .collect();
    let version = given.get("version");
    if version.raw().is_some() && kinds != ["commander"] {
        return Err(version.fault(SchemaCode::UnknownField, "never, without a commander"));
    }
    Ok(Some(match kinds[..] {
        [] => return Ok(None),
        ["artifact"] => match policy_source(manifest, &given.get("artifact")) {
            Ok(source) => Player::Source(source),
            Err(error) => Player::Refused(error.into_policy_fault()?),
        },
        ["bot"] => Player::Bot(given.get("bot").name_in(&manifest.opponents)?),
        ["commander"] => {
            let commander = given.get("commander");
            commander.closed(COMMANDER_ADDRESS.members)?;
            Player::Commander {
                owner: commander.get("owner").str()?.into(),
                id: commander.get("id").str()?.into(),
                version: version.optional(Arg::version)?,
            }
        }
        ["policyId"] => Player::Pool(given.get("policyId").str()?.into()),
        _ => return Err(given.fault(SchemaCode::Type, ONE_PLAYER)),
    }))
}

fn entrant(manifest: &Manifest, given: &Arg<'_>) -> Result<Entrant, Error> {
    given.closed(ENTRANT.members)?;
    let by_role = given
        .get("roles")
        .optional(|roles| roles.by_name(&manifest.roles))?;
    let mut roles = Vec::new();
    for (role, one) in by_role.unwrap_or_default() {
        let found = player(manifest, one.closed(ROLE_PLAYER.members)?)?;
        roles.push((
            role,
            found.ok_or_else(|| one.fault(SchemaCode::Type, ONE_PLAYER))?,
        ));
    }
    let mut entrant = Entrant::by_role(given.get("name").exact_str()?, roles);
    entrant.player = player(manifest, given)?;
    if entrant.player.is_none() && entrant.roles.is_empty() {
        return Err(given.fault(SchemaCode::Type, ONE_PLAYER));
    }
    Ok(entrant)
}

fn scenarios(given: &Arg<'_>) -> Result<Vec<Scenario>, Error> {
    let scenario = |one: &Arg<'_>| {
        Ok(Scenario {
            name: one
                .closed(SCENARIO.members)?
                .get("name")
                .exact_str()?
                .into(),
            options: unchecked(&one.get("options")),
        })
    };
    let listed = given.optional(|all| all.list(MAX_SCENARIOS, scenario))?;
    Ok(listed.unwrap_or_default())
}

fn margin(given: &Arg<'_>) -> Result<Option<Margin>, Error> {
    if let Ok(compares) = given.bool() {
        return Ok(compares.then(Margin::default));
    }
    let margin = given.closed(COMPARE_OPTIONS.members)?.get("margin");
    Ok(Some(margin.optional(Arg::bounded)?.unwrap_or_default()))
}

/// Reads `{entrants, games, seed?, options?, scenarios?, teams?, alliances?, allies?, maxTicks?, fuel?, compare?}`.
pub fn series_request(manifest: &Manifest, given: Value<'_>) -> Result<SeriesRequest, Error> {
    let given = Arg::from_game("Series", Some(given));
    given.closed(SERIES_REQUEST.members)?;
    let entrants = given
        .get("entrants")
        .list(MAX_ENTRANTS, |one| entrant(manifest, one))?;
    let usual = SeriesRequest::new(entrants, given.get("games").bounded()?);
    Ok(SeriesRequest {
        seed: given
            .get("seed")
            .optional(Arg::count)?
            .unwrap_or(usual.seed),
        setting: setting(manifest, &given)?,
        compare: given.get("compare").optional(margin)?.flatten(),
        ..usual
    })
}

/// Reads the number of one game of a series.
pub fn game_number(given: Value<'_>) -> Result<u64, Error> {
    Arg::from_game("the game's number", Some(given)).count()
}

/// The members that a series and the ladder both have.
fn setting(manifest: &Manifest, given: &Arg<'_>) -> Result<GameSetting, Error> {
    Ok(GameSetting {
        options: unchecked(&given.get("options")),
        scenarios: scenarios(&given.get("scenarios"))?,
        teams: given
            .get("teams")
            .optional(|teams| teams.names_in(&manifest.teams))?,
        alliances: given
            .get("alliances")
            .optional(|alliances| read_alliances(manifest, alliances))?,
        allies: given
            .get("allies")
            .optional(|allies| allies.name_in(&manifest.opponents))?,
        max_ticks: given
            .get("maxTicks")
            .optional(Arg::bounded)?
            .unwrap_or_default(),
        fuel: given
            .get("fuel")
            .optional(|fuel| fuel.int(crate::limits::FUEL))?,
    })
}

pub(super) fn ladder_config(manifest: &Manifest, given: &Arg<'_>) -> Result<LadderConfig, Error> {
    Ok(LadderConfig {
        matches_at_once: given.get("matchesAtOnce").optional(Arg::bounded)?,
        matches_per_minute: given.get("matchesPerMinute").optional(Arg::bounded)?,
        setting: setting(manifest, given)?,
    })
}
