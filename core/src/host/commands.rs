//! What the game itself may ask of a match, by name, so that every binding has all of it.
//!
//! Teams and roles go by name in arguments and results.

use std::sync::Arc;

use super::args::Arg;
use super::holds::StartsWhen;
use super::mandate::{Mandate, Scope};
use super::sides::team_names;
use super::{
    Assignment, Error, ErrorCode, Event, Game, Match, Millis, Principal, PrincipalKind, Reply,
};
use crate::data::{Emit, Tape, Value};
use crate::object;

const MAX_TTL_SECONDS: f64 = 365.0 * 86_400.0;

/// Each command, with the arguments that it takes.
const COMMANDS: [(&str, &[&str]); 39] = [
    ("info", &[]),
    ("seats", &[]),
    ("status", &["team", "role"]),
    ("outcome", &["team"]),
    ("rank", &["team"]),
    ("view", &["team"]),
    ("report", &["team"]),
    ("debugView", &[]),
    ("paused", &[]),
    ("readiness", &[]),
    ("replay", &[]),
    ("metrics", &[]),
    ("metricRows", &[]),
    ("start", &[]),
    ("holdStart", &[]),
    ("readyCheck", &["seconds"]),
    ("setLobbyStart", &["kind", "at"]),
    ("end", &["result"]),
    ("forfeit", &["team"]),
    ("halt", &[]),
    (
        "assign",
        &[
            "team",
            "role",
            "owner",
            "kind",
            "ownerControl",
            "commander",
            "policy",
        ],
    ),
    (
        "setController",
        &["team", "role", "controller", "poolPolicy"],
    ),
    ("setMandate", &["team", "role", "mandate"]),
    ("setScopes", &["team", "role", "scopes"]),
    ("resolveApproval", &["team", "role", "id", "approve"]),
    ("setHumanReady", &["team", "role", "flag"]),
    ("humanJoined", &["team", "role", "flag"]),
    ("tell", &["team", "roles", "text", "ping"]),
    ("stream", &["team", "role", "everyTicks", "detail"]),
    ("endStream", &["stream"]),
    ("subscribeView", &["team"]),
    ("unsubscribeView", &["team"]),
    ("viewMessages", &["team", "after"]),
    ("observerFrames", &["grant", "after"]),
    ("mintSeatToken", &["team", "role"]),
    ("mintHumanToken", &["team", "role", "ttlSeconds"]),
    ("mintObserverToken", &["grant", "owner", "ttlSeconds"]),
    ("revokeSeat", &["team", "role"]),
    ("revokeToken", &["token"]),
];

fn lifetime(args: &Arg<'_>) -> Result<Option<Millis>, Error> {
    Ok(args
        .get("ttlSeconds")
        .optional(|seconds| seconds.number(1.0..=MAX_TTL_SECONDS))?
        .map(|seconds| 1000.0 * seconds))
}

impl<G: Game> Match<G> {
    /// Runs the command `name`. Only `resolveApproval` may answer later. The manual lists them all.
    pub fn command(&mut self, name: &str, args: Option<Value<'_>>) -> Result<Reply, Error> {
        let known = COMMANDS.iter().find(|(known, _)| *known == name);
        let (_, members) = known.ok_or_else(|| {
            ErrorCode::Invalid.because(format_args!("there is no command {name:?}"))
        })?;
        let args = Arg::from_game("Arguments", args);
        args.closed(members)?;
        self.read_mail();
        if name == "resolveApproval" {
            let seat = args.seat(&self.guarded.manifest)?;
            let request = self.request(Principal::owner(seat.team), seat, None)?;
            return self.serve(request, |this| this.resolve_approval(request, &args));
        }
        let result = match self.query(name, &args)? {
            Some(result) => result,
            None => {
                self.change(name, &args)?;
                self.follow_up();
                ().to_tape()
            }
        };
        self.update_muted();
        Ok(Reply::Now(result))
    }

    /// The commands that have a result.
    fn query(&mut self, name: &str, args: &Arg<'_>) -> Result<Option<Tape>, Error> {
        let manifest = Arc::clone(&self.guarded.manifest);
        let (team, seat) = (
            || args.get("team").name_in(&manifest.teams),
            || args.seat(&manifest),
        );
        let after = || {
            args.get("after")
                .optional(Arg::count)
                .map(Option::unwrap_or_default)
        };
        Ok(Some(match name {
            "info" => self.info(),
            "seats" => (0..self.seats.len())
                .map(|place| self.seat_row(place))
                .collect::<Vec<_>>()
                .to_tape(),
            "status" => {
                let place = self.place_of(seat()?)?;
                Tape::overlay(
                    self.seat_row(place).root(),
                    object! { "policy" => self.policy_status(place) }.root(),
                )
            }
            "outcome" => self.outcome(team()?)?.to_tape(),
            "rank" => self.rank(team()?)?.to_tape(),
            "view" => self.view(team()?)?,
            "report" => self.report(team()?)?.to_tape(),
            "debugView" => self.guarded.debug_view()?,
            "paused" => {
                self.follow_up();
                self.paused()
            }
            "readiness" => self.readiness().to_tape(),
            "readyCheck" => self.ready_check(&args.get("seconds"))?,
            "replay" => self.replay()?,
            "metrics" => self.metrics()?,
            "metricRows" => self.metric_rows()?,
            "stream" => self.open_stream(
                self.place_of(seat()?)?,
                None,
                &args.get("everyTicks"),
                &args.get("detail"),
            )?,
            "viewMessages" => self.view_messages(team()?, after()?)?.to_tape(),
            "observerFrames" => self
                .observer_frames(&args.get("grant"), after()?)?
                .to_tape(),
            "mintSeatToken" => self.mint_seat_token(seat()?)?.to_tape(),
            "mintHumanToken" => {
                self.changeable(seat()?)?;
                self.mint(
                    Principal::of_seat(PrincipalKind::Human, seat()?),
                    lifetime(args)?,
                    None,
                )?
                .to_tape()
            }
            "mintObserverToken" => self
                .mint_observer_token(
                    &args.get("grant"),
                    args.get("owner").exact_str()?,
                    lifetime(args)?,
                )?
                .to_tape(),
            "revokeToken" => self.revoke_token(args.get("token").str()?).to_tape(),
            _ => return Ok(None),
        }))
    }

    fn change(&mut self, name: &str, args: &Arg<'_>) -> Result<(), Error> {
        let manifest = Arc::clone(&self.guarded.manifest);
        let (team, seat) = (
            || args.get("team").name_in(&manifest.teams),
            || args.seat(&manifest),
        );
        match name {
            "start" => self.start()?,
            "holdStart" => self.hold_start()?,
            "setLobbyStart" => self.lobby_start = Some(StartsWhen::read(args)?),
            "end" => self.end(&args.get("result"))?,
            "forfeit" => self.forfeit(team()?)?,
            "halt" => self.halt(),
            "assign" => self.assign(Assignment::read(&manifest, args)?)?,
            "setController" => {
                let named = args.get("poolPolicy").optional(Arg::str)?;
                self.set_controller(seat()?, args.get("controller").word()?, named)?;
            }
            "setMandate" => self.set_mandate(
                seat()?,
                Mandate::read(
                    &manifest,
                    &Arg::from_game("Mandate", args.get("mandate").raw()),
                )?,
            )?,
            "setScopes" => {
                self.set_scopes(seat()?, Scope::read_list(&manifest, &args.get("scopes"))?)?
            }
            "setHumanReady" | "humanJoined" => {
                let (place, flag) = (self.changeable(seat()?)?, args.get("flag").bool()?);
                let occupant = &mut self.seats[place].occupant;
                *(if name == "humanJoined" {
                    &mut occupant.human_joined
                } else {
                    &mut occupant.human_ready
                }) = flag;
                self.guarded.events.push(Event::Status(seat()?));
            }
            "tell" => self.tell(team()?, &self.read_roles(&args.get("roles"))?, args)?,
            "endStream" => {
                let id = args.get("stream").count()?;
                self.end_streams(|stream| stream.id.0 == id);
            }
            "subscribeView" => self.subscribe_view(team()?)?,
            "unsubscribeView" => self.unsubscribe_view(team()?),
            "revokeSeat" => self.revoke_seat(self.place_of(seat()?)?, false),
            _ => unreachable!("{name} is listed but not handled"),
        }
        Ok(())
    }

    fn info(&self) -> Tape {
        object! {
            "id" => &*self.id,
            "seed" => self.sides.seed,
            "tick" => self.tick,
            "teams" => team_names(&self.guarded.manifest, &self.sides.teams),
            "alliances" => self.sides.alliances,
            "options" => self.sides.options,
            "over" => self.is_over(),
            "halted" => self.halted,
            "held" => self.hold.is_some(),
            "persistent" => self.checkpoints.is_some(),
            "sameOwnerOpposed" => self.owners.has_opposed(),
            "uncounted" => self.uncounted(),
            "tokens" => self.first_tokens,
        }
    }
}
