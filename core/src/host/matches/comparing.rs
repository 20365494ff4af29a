//! An agent's or an owner's comparison of a policy with a baseline, as a series of two entrants.

use std::sync::Arc;
use std::time::Duration;

use super::practice_game::PracticeOrigin;
use super::series_run::{Series, SeriesPlan};
use crate::control::calls::{
    Baseline, ComparisonRequest, ComparisonResult, LONGEST_WAIT_MS, PracticePolicy, PracticeRequest,
};
use crate::host::context::HostContext;
use crate::host::game::Game;
use crate::host::pending_source::{PendingSource, PracticeAuthor};
use crate::host::played::Reviewer;
use crate::host::series::{Contestant, GameSetting, RolePlayer, SeriesEnd, Setting, TickLimit};
use crate::model::{ArgPath, Bounded, Error, True, random_number};
use crate::schema::SchemaCode;
use crate::statistics::Margin;

/// A comparison has its baseline first.
const CANDIDATE: usize = 1;
const NAMES: [&str; 2] = ["baseline", "candidate"];

fn own(origin: &PracticeOrigin, source: PendingSource) -> RolePlayer {
    RolePlayer::Policy {
        source: Box::new(source),
        is_private: false,
        mandate: Some(origin.mandate.clone()),
    }
}

fn candidate_of(
    host: &HostContext,
    origin: &PracticeOrigin,
    author: &PracticeAuthor,
    policy: &PracticePolicy,
) -> Result<RolePlayer, Error> {
    Ok(own(
        origin,
        match (policy, &origin.active) {
            (PracticePolicy::Source(source), _) => PendingSource::of_author(host, source, author),
            (PracticePolicy::Refused(_, error), _) => {
                PendingSource::given(Err(error.clone().into()))
            }
            (PracticePolicy::Active, Some((_, built))) => {
                PendingSource::given(Ok(built.clone().into()))
            }
            (PracticePolicy::Active, None) => {
                let active = author.versions.active();
                let version = active.ok_or_else(|| PracticeRequest::no_policy("Arguments"))?;
                PendingSource::stored(author.versions.fetch(version))
            }
        },
    ))
}

fn baseline_of(
    host: &HostContext,
    origin: &PracticeOrigin,
    author: &PracticeAuthor,
    baseline: &Baseline,
) -> Result<RolePlayer, Error> {
    let unknown = |member, wanted| ArgPath::argument(member).fault(SchemaCode::Enum, wanted);
    match baseline {
        Baseline::Bot(level) => Ok(RolePlayer::Bot(*level)),
        Baseline::Version(version) => match author.versions.runtime_of(*version) {
            Some(_) => Ok(own(
                origin,
                PendingSource::stored(author.versions.fetch(*version)),
            )),
            None => Err(unknown(
                "opponentVersion",
                "one of the role's last ten versions",
            )),
        },
        Baseline::Pool(id) => {
            let not_offered = || unknown("opponentPolicyId", "an entry of the pool for this role");
            let library = host.library().ok_or_else(not_offered)?;
            let fetch = library
                .fetch_entry(id, origin.seat.role)?
                .ok_or_else(not_offered)?;
            Ok(RolePlayer::Policy {
                source: Box::new(PendingSource::stored(fetch)),
                is_private: true,
                mandate: None,
            })
        }
    }
}

fn setting_of(
    host: &HostContext,
    origin: &PracticeOrigin,
    request: &ComparisonRequest,
) -> Result<Setting, Error> {
    let setting = GameSetting {
        max_ticks: TickLimit::new(request.check(host.manifest())?)?,
        teams: origin.config.teams.clone(),
        alliances: origin.config.alliances.clone(),
        allies: match request.baseline {
            Baseline::Bot(level) => request.allies.or(Some(level)),
            _ => request.allies,
        },
        options: request.options.clone().or(origin.config.options.clone()),
        ..GameSetting::default()
    };
    Setting::of(host, &setting)
}

/// `origin` must have an author.
pub(crate) fn start_comparison<G: Game>(
    host: &Arc<HostContext>,
    origin: &PracticeOrigin,
    request: &ComparisonRequest,
) -> Result<Series<G>, Error> {
    let (role, setting) = (origin.seat.role, setting_of(host, origin, request)?);
    let author = origin
        .author
        .as_ref()
        .expect("only a seat's caller compares");
    let players = [
        baseline_of(host, origin, author, &request.baseline)?,
        candidate_of(host, origin, author, &request.policy)?,
    ];
    let contestant = |(name, player): (&str, RolePlayer)| {
        Contestant::in_one_role(host, name, (role, player), setting.allies())
    };
    let plan = SeriesPlan {
        contestants: NAMES.into_iter().zip(players).map(contestant).collect(),
        setting,
        // Rounding up could pass the manifest's limit.
        games: request.games / 2 * 2,
        seed: request.seed.map_or_else(random_number, Bounded::get),
        compare: Some(Margin::default()),
        guest: Some(origin.owner),
    };
    // A client gives up on a call that takes much longer than a wait may.
    let longest = Duration::from_millis(LONGEST_WAIT_MS as u64);
    let series = Series::new(host, plan);
    Ok(series.keeping_first_loss(CANDIDATE, role).within(longest))
}

/// Gives the candidate's side of a comparison that is over, and lets `reviewer` look at its first loss.
pub(crate) fn conclude_comparison<G: Game>(
    host: &HostContext,
    mut series: Series<G>,
    reviewer: &Reviewer,
) -> ComparisonResult {
    let result = series.result();
    let comparison = result.comparison.expect("it was started as one");
    let mut standings = result.standings.into_iter();
    let candidate = standings.find(|standing| standing.name == NAMES[CANDIDATE]);
    let run = series.take_first_loss().map(|lost| {
        let run = lost.run.clone();
        host.played().add_game(reviewer, lost);
        run
    });
    ComparisonResult {
        ok: True,
        verdict: comparison.verdict,
        counts: comparison.results.counts,
        interval: comparison.results.interval,
        unfinished: result.unfinished,
        out_of_time: result.status == SeriesEnd::Cancelled,
        seed: result.seed,
        policy: candidate.expect("every entrant has a standing").totals,
        run,
        wall_ms: result.wall_ms,
    }
}
