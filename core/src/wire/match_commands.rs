//! The game's commands to a match, by name. Each is one method of [`Match`].

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::config::{ASSIGNMENT, assignment};
use super::encode;
use super::principal::read_grant;
use super::seat_calls::detail;
use super::shape::shapes;
use crate::control::calls::{LobbyStart, Reply, Ticket};
use crate::control::chat::{OwnerText, chat_mode};
use crate::control::inbox::ApprovalDecision;
use crate::control::settings::{Mandate, Scope};
use crate::data::{Tape, Value};
use crate::host::{Game, Match, MatchResult, Side, stream_mode};
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode, Outcome, Seat};

const TEAM: &[&str] = &["team"];
const SEAT: &[&str] = &["team", "role"];

shapes! {
    /// What the agents of a held match are waiting for.
    pub(super) const LOBBY_START = LobbyStart {
        Required kind: "StartsWhen",
        Optional at: "number",
    }
}

type Run<G> = fn(&mut Match<G>, &CommandArgs<'_>) -> Result<Reply<Tape>, Error>;

/// The arguments of a command, with readers for the members that many have.
struct CommandArgs<'a> {
    manifest: Arc<Manifest>,
    all: Arg<'a>,
}

impl<'a> CommandArgs<'a> {
    fn get(&self, key: &str) -> Arg<'a> {
        self.all.get(key)
    }

    fn team(&self) -> Result<usize, Error> {
        self.get("team").name_in(&self.manifest.teams)
    }

    fn seat(&self) -> Result<Seat, Error> {
        self.all.seat(&self.manifest)
    }

    /// The seat, once it is known to be changeable. That fault comes before any in the other members.
    fn changeable_seat<G: Game>(&self, played: &Match<G>) -> Result<Seat, Error> {
        let seat = self.seat()?;
        played.changeable_place(seat)?;
        Ok(seat)
    }

    fn after(&self) -> Result<u64, Error> {
        Ok(self.get("after").optional(Arg::count)?.unwrap_or(0))
    }
}

fn now(result: impl Serialize) -> Result<Reply<Tape>, Error> {
    Ok(Reply::Now(encode(&result)))
}

/// Runs the command `name`. Only `resolveApproval` may answer later. The manual lists them all.
pub fn match_command<G: Game>(
    played: &mut Match<G>,
    name: &str,
    args: Option<Value<'_>>,
) -> Result<Reply<Tape>, Error> {
    let (members, run) = find(name)
        .ok_or_else(|| ErrorCode::Invalid.because(format_args!("there is no command {name:?}")))?;
    let args = CommandArgs {
        manifest: Arc::clone(played.manifest()),
        all: Arg::from_game("Arguments", args),
    };
    args.all.closed(members)?;
    // Even a read shows what agents have sent by now.
    played.read_mail();
    run(played, &args)
}

/// The members that the command's arguments may have, and what it does.
fn find<G: Game>(name: &str) -> Option<(&'static [&'static str], Run<G>)> {
    Some(match name {
        "info" => (&[], |played, _| now(played.info())),
        "seats" => (&[], |played, _| now(played.seats())),
        "status" => (SEAT, |played, args| now(played.status(args.seat()?)?)),
        "outcome" => (TEAM, |played, args| now(played.outcome(args.team()?)?)),
        "rank" => (TEAM, |played, args| now(played.rank(args.team()?)?)),
        "view" => (TEAM, |played, args| {
            played.view(args.team()?).map(Reply::Now)
        }),
        "report" => (TEAM, |played, args| now(played.report(args.team()?)?)),
        "debugView" => (&[], |played, _| played.debug_view().map(Reply::Now)),
        "paused" => (&[], |played, _| now(played.paused())),
        "toMove" => (&[], |played, _| now(played.to_move()?)),
        "readiness" => (&[], |played, _| now(played.readiness())),
        "replay" => (&[], |played, _| played.replay().map(Reply::Now)),
        "metrics" => (&[], |played, _| played.metrics().map(Reply::Now)),
        "metricRows" => (&[], |played, _| played.metric_rows().map(Reply::Now)),

        "start" => (&[], |played, _| now(played.start()?)),
        "holdStart" => (&[], |played, _| now(played.hold_start()?)),
        "readyCheck" => (&["seconds"], ready_check),
        "setLobbyStart" => (LOBBY_START.members, |played, args| {
            played.set_lobby_start(lobby_start(&args.all)?);
            now(())
        }),
        "setRoundDeadline" => (&["ms"], |played, args| {
            now(played.set_round_deadline(args.get("ms").optional(Arg::bounded)?)?)
        }),
        "end" => (&["result"], end),
        "forfeit" => (TEAM, |played, args| now(played.forfeit(args.team()?)?)),
        "halt" => (&[], |played, _| {
            played.halt();
            now(())
        }),

        "assign" => (ASSIGNMENT.members, |played, args| {
            now(played.assign(assignment(&args.manifest, &args.all)?)?)
        }),
        "setController" => (
            &["team", "role", "controller", "poolPolicy"],
            |played, args| {
                let pool_policy = args.get("poolPolicy").optional(Arg::str)?;
                now(played.set_controller(
                    args.seat()?,
                    args.get("controller").word()?,
                    pool_policy,
                )?)
            },
        ),
        "setMandate" => (&["team", "role", "mandate"], |played, args| {
            let given = Arg::from_game("Mandate", args.get("mandate").raw());
            now(played.set_mandate(args.seat()?, Mandate::read(&args.manifest, &given)?)?)
        }),
        "setScopes" => (&["team", "role", "scopes"], |played, args| {
            now(played.set_scopes(
                args.seat()?,
                &Scope::read_list(&args.manifest, &args.get("scopes"))?,
            )?)
        }),
        "resolveApproval" => (&["team", "role", "id", "approve"], |played, args| {
            let seat = args.changeable_seat(played)?;
            let decision = ApprovalDecision {
                id: args.get("id").str()?.into(),
                approve: args.get("approve").bool()?,
            };
            Ok(played
                .resolve_approval(seat, &decision)?
                .map(|result| encode(&result)))
        }),
        "setHumanReady" => (&["team", "role", "flag"], |played, args| {
            now(played.set_human_ready(args.changeable_seat(played)?, args.get("flag").bool()?)?)
        }),
        "humanJoined" => (&["team", "role", "flag"], |played, args| {
            now(played.set_human_joined(args.changeable_seat(played)?, args.get("flag").bool()?)?)
        }),
        "tell" => (&["team", "roles", "text", "ping"], |played, args| {
            let (team, roles) = (args.team()?, roles(&args.manifest, &args.get("roles"))?);
            now(played.tell(team, &roles, &owner_text(&args.manifest, &args.all)?)?)
        }),

        "stream" => (&["team", "role", "everyTicks", "detail"], stream),
        "endStream" => (&["stream"], |played, args| {
            played.end_stream(Ticket(args.get("stream").count()?));
            now(())
        }),
        "subscribeView" => (TEAM, |played, args| {
            now(played.subscribe_view(args.team()?)?)
        }),
        "unsubscribeView" => (TEAM, |played, args| {
            played.unsubscribe_view(args.team()?);
            now(())
        }),
        "viewMessages" => (&["team", "after"], |played, args| {
            now(played.view_messages(args.team()?, args.after()?)?)
        }),
        "observerFrames" => (&["grant", "after"], |played, args| {
            let after = args.after()?;
            now(played.observer_frames(read_grant(played, &args.get("grant"))?, after)?)
        }),

        "mintSeatToken" => (SEAT, |played, args| {
            now(played.mint_seat_token(args.seat()?)?)
        }),
        "mintHumanToken" => (&["team", "role", "ttlSeconds"], |played, args| {
            now(played.mint_human_token(
                args.changeable_seat(played)?,
                args.get("ttlSeconds").optional(Arg::bounded)?,
            )?)
        }),
        "mintObserverToken" => (&["grant", "owner", "ttlSeconds"], |played, args| {
            let (owner, lifetime) = (
                args.get("owner").exact_str()?,
                args.get("ttlSeconds").optional(Arg::bounded)?,
            );
            now(played.mint_observer_token(
                read_grant(played, &args.get("grant"))?,
                owner,
                lifetime,
            )?)
        }),
        "revokeSeat" => (SEAT, |played, args| now(played.revoke_seat(args.seat()?)?)),
        "revokeToken" => (&["token"], |played, args| {
            now(played.revoke_token(args.get("token").str()?))
        }),
        _ => return None,
    })
}

fn ready_check<G: Game>(
    played: &mut Match<G>,
    args: &CommandArgs<'_>,
) -> Result<Reply<Tape>, Error> {
    if let Some(seconds) = args.get("seconds").optional(Arg::bounded)? {
        played.begin_ready_check(seconds)?;
    }
    now(played.ready_check())
}

fn stream<G: Game>(played: &mut Match<G>, args: &CommandArgs<'_>) -> Result<Reply<Tape>, Error> {
    let seat = args.seat()?;
    stream_mode(&args.manifest)?;
    let interval = args.get("everyTicks").bounded()?;
    let opened =
        detail(&args.all).and_then(|detail| played.stream(seat, interval, detail.as_ref()));
    now(opened.map_err(|error| args.all.quote_member(&["detail"], error))?)
}

fn end<G: Game>(played: &mut Match<G>, args: &CommandArgs<'_>) -> Result<Reply<Tape>, Error> {
    played.require_endable()?;
    // Any result ends a match that is over, even one that could not be read.
    if !played.is_over() {
        played.end(&match_result(played, &args.get("result"))?)?;
    }
    now(())
}

/// From `"draw"`, or from a map of teams and alliances to outcomes or to placements.
fn match_result<G: Game>(played: &Match<G>, given: &Arg<'_>) -> Result<MatchResult, Error> {
    if given.raw().and_then(Value::as_str) == Some("draw") {
        return Ok(MatchResult::Draw);
    }
    let alliances: HashSet<&str> = played
        .alliances()
        .into_iter()
        .flatten()
        .map(|(id, _)| id.as_str())
        .collect();
    // An alliance may have the name of one of its teams, and then that name means the alliance.
    let side = |key: &str| match played.manifest().teams.get_index_of(key) {
        Some(team) if !alliances.contains(key) && played.teams().binary_search(&team).is_ok() => {
            Side::Team(team)
        }
        _ => Side::Alliance(key.into()),
    };
    let entries = given.entries()?;
    if entries
        .first()
        .is_some_and(|(_, value)| value.raw().and_then(Value::as_f64).is_some())
    {
        let placements = entries
            .iter()
            .map(|(key, value)| Ok((side(key), value.bounded()?)));
        return placements
            .collect::<Result<_, _>>()
            .map(MatchResult::Placements);
    }
    let outcomes = entries.iter().map(|(key, value)| {
        Ok((
            side(key),
            value.word_among(&[Outcome::Win, Outcome::Draw, Outcome::Loss])?,
        ))
    });
    outcomes
        .collect::<Result<_, _>>()
        .map(MatchResult::Outcomes)
}

/// From the members `kind` and `at`.
pub(super) fn lobby_start(given: &Arg<'_>) -> Result<LobbyStart, Error> {
    Ok(LobbyStart {
        kind: given.get("kind").word()?,
        at: given.get("at").optional(Arg::bounded)?,
    })
}

/// From `"all"`, or a list of roles.
pub(super) fn roles(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<usize>, Error> {
    if given.raw().and_then(Value::as_str) == Some("all") {
        return Ok((0..manifest.roles.len()).collect());
    }
    given.names_in(&manifest.roles)
}

/// From the members `text` and `ping`.
pub(super) fn owner_text(manifest: &Manifest, args: &Arg<'_>) -> Result<OwnerText, Error> {
    chat_mode(manifest)?;
    OwnerText::new(manifest, args.get("text").str()?, args.get("ping").raw())
        .map_err(|error| args.quote_member(&["text"], error))
}
