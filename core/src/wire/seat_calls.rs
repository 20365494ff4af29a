//! Decodes a seat's calls. Their arguments are an object, as in the agent's tool of the same name.

use std::sync::Arc;

use super::artifact::{policy_source, runtime};
use super::config::unchecked;
use super::encode;
use super::shape::shapes;
use crate::control::briefing::{SkillRequest, TopicRequest, brief_unseated};
use crate::control::calls::{
    Baseline, CallRequest, CallResult, ComparisonRequest, EventKinds, LadderCall, LadderRequest,
    Method, ObserveRequest, PracticePolicy, PracticeRequest, Reply, ReviewPart, ReviewRequest,
    SeatCall, SequenceRefusal, SequenceRefused, SequenceRequest, SequenceResult, SequenceStep,
    WaitRequest, unknown_detail,
};
use crate::control::chat::AgentText;
use crate::control::intents::IntentBatch;
use crate::control::policy::ChangeResult;
use crate::control::principal::Principal;
use crate::control::settings::SeatSettings;
use crate::data::{Emit, Tape, Value};
use crate::guide::Guide;
use crate::host::{Game, Match};
use crate::limits::Detail;
use crate::manifest::{Manifest, Names};
use crate::model::{Arg, Error, False, Seat, Word};
use crate::schema::{Kind, SchemaCode};

const MAX_UNTIL_KINDS: usize = 16;

shapes! {
    const SEQUENCE_REQUEST = SequenceRequest {
        /// No steps clears the plan.
        Required steps: "readonly SequenceStep[]",
        Optional cancelOn: "readonly EventOf<M>['kind'][]",
    }

    const SEQUENCE_STEP = SequenceStep {
        /// Ticks from now.
        Required in: "number",
        Required intents: "readonly IntentOf<M>[]",
    }

    const WAIT_REQUEST = WaitRequest {
        Required seconds: "number",
        Optional until: "readonly EventOf<M>['kind'][]",
    }

    const PRACTICE_REQUEST = PracticeRequest {
        Required opponent: "OpponentOf<M>",
        Required ticks: "number",
        Optional seed: "number",
        /// The level of the own and allied seats. The default is `opponent`.
        Optional allies: "OpponentOf<M>",
        /// The default is the seat's policy.
        Optional artifact: "PolicyArtifact",
        /// Laid over the host's defaults. The default is the live match's options.
        Optional options: "MatchOptionsOf<M>",
        /// Adds a `profile` to the result.
        Optional profile: "boolean",
        /// Logs of earlier ticks are not kept for `review`.
        Optional keepLogsFrom: "number",
    }

    /// Many games against one baseline: `opponent`, `opponentVersion` or `opponentPolicyId`.
    const COMPARISON_REQUEST = ComparisonRequest {
        /// The most games, up to `control.practice.maxGames`. It stops once the answer is clear.
        Required games: "number",
        Optional opponent: "OpponentOf<M>",
        /// One of the role's last ten versions.
        Optional opponentVersion: "number",
        /// An entry of the pool.
        Optional opponentPolicyId: "string",
        /// The most ticks of each game. The default is `control.practice.maxTicks`.
        Optional ticks: "number",
        Optional seed: "number",
        /// The level of the bots in all other roles. The default is `opponent`, or else the second
        /// strongest.
        Optional allies: "OpponentOf<M>",
        /// The default is the seat's policy.
        Optional artifact: "PolicyArtifact",
        /// Laid over the host's defaults. The default is the live match's options.
        Optional options: "MatchOptionsOf<M>",
    }

    const LADDER_REQUEST = LadderRequest {
        /// The entry whose matches to list. The default is the owner's newest for the role.
        Optional policyId: "string",
        Optional onlyLosses: "boolean",
    }

    const REVIEW_REQUEST = ReviewRequest {
        /// A practice result's `run`, or a match's id. The default is whichever ended last.
        Optional run: "string",
        Optional from: "number",
        Optional to: "number",
        /// Only the ticks in which the policy failed.
        Optional onlyErrors: "boolean",
        /// The default is all but the observation, unless `onlyErrors`, `fields`, `every` or a single tick is asked for.
        Optional show: "readonly ReviewPart[]",
        /// The ticks from one observation to the next.
        Optional every: "number",
        /// Only these top-level fields of each observation.
        Optional fields: "readonly string[]",
        Optional detail: "'all' | readonly string[]",
    }
}

/// Asks `method` of `seat` on behalf of `principal`.
pub fn seat_call<G: Game>(
    played: &mut Match<G>,
    principal: Principal,
    seat: Seat,
    method: Method,
    args: Option<Value<'_>>,
) -> Result<Reply<Tape>, Error> {
    let request = read_call(played.manifest(), method, args);
    Ok(played
        .call_with(principal, seat, request)?
        .map(|result| encode(&result)))
}

/// The arguments may be an agent's, so no error repeats them.
pub(crate) fn read_call(
    manifest: &Manifest,
    method: Method,
    args: Option<Value<'_>>,
) -> CallRequest {
    match decode(manifest, method, &call_arguments(method, args)) {
        Ok(call) => CallRequest::Valid(call),
        Err(error) => CallRequest::BadArguments(method, answer_to_bad_arguments(method, error)),
    }
}

/// The arguments of a call, under the name that its errors give them.
pub(crate) fn call_arguments(method: Method, args: Option<Value<'_>>) -> Arg<'_> {
    match method {
        Method::PolicyDeploy => Arg::from_agent("Artifact", args),
        _ => Arg::from_agent("Arguments", args),
    }
}

fn decode(manifest: &Manifest, method: Method, args: &Arg<'_>) -> Result<SeatCall, Error> {
    let without_arguments = |call| args.closed(&[]).map(|_| call);
    Ok(match method {
        Method::Briefing => topic(args.closed(&["topic", "page", "sample"])?)?
            .map_or(SeatCall::Briefing, SeatCall::Topic),
        Method::Skill => SeatCall::Skill(read_skill(args)?),
        Method::Observe => SeatCall::Observe(observe(args)?),
        Method::Act => SeatCall::Act(IntentBatch::read(
            &args.closed(&["intents"])?.get("intents"),
        )?),
        Method::Sequence => SeatCall::Sequence(sequence(manifest, args)?),
        Method::Wait => SeatCall::Wait(wait(manifest, args)?),
        Method::Ready => without_arguments(SeatCall::Ready)?,
        Method::PolicyDeploy => SeatCall::PolicyDeploy(policy_source(manifest, args)?),
        Method::PolicyStatus => without_arguments(SeatCall::PolicyStatus)?,
        Method::PolicyRollback => {
            SeatCall::PolicyRollback(args.closed(&["version"])?.get("version").version()?)
        }
        Method::Practice if is_comparison(args) => SeatCall::Compare(comparison(manifest, args)?),
        Method::Ladder => SeatCall::Ladder(LadderCall::Status(ladder(args)?)),
        Method::Withdraw => {
            let id = args.closed(&["policyId"])?.get("policyId").str()?;
            SeatCall::Ladder(LadderCall::Withdraw(id.into()))
        }
        Method::Practice => SeatCall::Practice(practice(manifest, args)?),
        Method::Review => SeatCall::Review(review(manifest, args)?),
        Method::Publish => without_arguments(SeatCall::Publish)?,
        Method::Say => SeatCall::Say(AgentText::new(
            manifest,
            args.closed(&["text"])?.get("text").str()?,
        )?),
    })
}

/// A sequence and a deploy report some faults as results.
fn answer_to_bad_arguments(method: Method, error: Error) -> Result<CallResult, Error> {
    match method {
        Method::Sequence => {
            let invalid = error.invalid.map(|invalid| *invalid);
            let refused = SequenceRefused {
                ok: False,
                code: SequenceRefusal::Invalid,
                acks: Vec::new(),
                invalid,
            };
            Ok(CallResult::Sequence(SequenceResult::Refused(refused)))
        }
        Method::PolicyDeploy => ChangeResult::of_failure(error).map(CallResult::from),
        _ => Err(error),
    }
}

/// `None` for the core briefing.
fn topic(args: &Arg<'_>) -> Result<Option<TopicRequest>, Error> {
    let (topic, page) = (args.get("topic"), args.get("page").optional(Arg::bounded)?);
    if topic.raw().is_none() && page.is_none() {
        return Ok(None);
    }
    Ok(Some(TopicRequest {
        topic: topic.str()?.into(),
        page,
        sample: flag(args, "sample")?,
    }))
}

pub(crate) fn read_skill(args: &Arg<'_>) -> Result<SkillRequest, Error> {
    args.closed(&["name", "path", "offset"])?;
    Ok(SkillRequest {
        name: args.get("name").str()?.into(),
        path: args.get("path").str()?.into(),
        offset: args.get("offset").optional(Arg::count)?.unwrap_or(0) as usize,
    })
}

/// The member `detail` of `args`.
pub(super) fn detail(args: &Arg<'_>) -> Result<Option<Detail>, Error> {
    args.get("detail")
        .raw()
        .map(|given| Detail::from_value(given).ok_or_else(unknown_detail))
        .transpose()
}

fn observe(args: &Arg<'_>) -> Result<ObserveRequest, Error> {
    args.closed(&["since", "detail", "sample"])?;
    Ok(ObserveRequest {
        since: args.get("since").optional(Arg::count)?.unwrap_or(0),
        detail: detail(args)?,
        sample: flag(args, "sample")?,
    })
}

fn flag(args: &Arg<'_>, name: &str) -> Result<bool, Error> {
    Ok(args.get(name).optional(Arg::bool)?.unwrap_or(false))
}

/// Names of the observation's top-level fields.
pub(crate) fn read_fields(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<String>, Error> {
    let names: Names = match &manifest.observation.kind {
        Kind::Obj { fields, .. } => fields.keys().cloned().collect(),
        _ => Names::new(),
    };
    let chosen = given.names_in(&names)?;
    if chosen.is_empty() {
        return Err(given.fault(SchemaCode::Range, "an array of at least one item"));
    }
    Ok(chosen
        .into_iter()
        .map(|index| names[index].clone())
        .collect())
}

fn review(manifest: &Manifest, args: &Arg<'_>) -> Result<ReviewRequest, Error> {
    args.closed(REVIEW_REQUEST.members)?;
    Ok(ReviewRequest {
        run: args.get("run").optional(Arg::str)?.map(String::from),
        from: args.get("from").optional(Arg::count)?,
        to: args.get("to").optional(Arg::count)?,
        only_errors: flag(args, "onlyErrors")?,
        show: args
            .get("show")
            .optional(|parts| parts.list(ReviewPart::ALL.len(), Arg::word))?,
        every: args.get("every").optional(Arg::bounded)?,
        fields: args
            .get("fields")
            .optional(|fields| read_fields(manifest, fields))?,
        detail: detail(args)?,
    })
}

fn sequence(manifest: &Manifest, args: &Arg<'_>) -> Result<SequenceRequest, Error> {
    let mode = SequenceRequest::mode(manifest)?;
    args.closed(SEQUENCE_REQUEST.members)?;
    let mut previous = None;
    let steps = args.get("steps").list(mode.max_steps as usize, |step| {
        let delay = step
            .closed(SEQUENCE_STEP.members)?
            .get("in")
            .int(SequenceRequest::delays_after(mode, previous))?;
        previous = Some(delay);
        Ok(SequenceStep {
            delay,
            intents: IntentBatch::read(&step.get("intents"))?,
        })
    })?;
    let cancel_on = args
        .get("cancelOn")
        .optional(|kinds| kinds.names_in(manifest.event_kinds()))?;
    SequenceRequest::new(
        manifest,
        steps,
        EventKinds::at(cancel_on.unwrap_or_default()),
    )
}

fn wait(manifest: &Manifest, args: &Arg<'_>) -> Result<WaitRequest, Error> {
    let seconds = args
        .closed(WAIT_REQUEST.members)?
        .get("seconds")
        .bounded()?;
    let until = args.get("until").optional(|kinds| {
        kinds.list(MAX_UNTIL_KINDS, |kind| kind.name_in(manifest.event_kinds()))
    })?;
    Ok(WaitRequest {
        seconds,
        until: EventKinds::at(until.unwrap_or_default()),
    })
}

fn practice_policy(manifest: &Manifest, artifact: &Arg<'_>) -> Result<PracticePolicy, Error> {
    if artifact.raw().is_none() {
        return Ok(PracticePolicy::Active);
    }
    match policy_source(manifest, artifact) {
        Ok(source) => Ok(PracticePolicy::Source(source)),
        Err(error) => {
            let fault = error.into_policy_fault()?;
            Ok(PracticePolicy::Refused(runtime(artifact)?, fault))
        }
    }
}

fn practice(manifest: &Manifest, args: &Arg<'_>) -> Result<PracticeRequest, Error> {
    let allowed_ticks = PracticeRequest::allowed_ticks(manifest)?;
    args.closed(PRACTICE_REQUEST.members)?;
    Ok(PracticeRequest {
        opponent: args.get("opponent").name_in(&manifest.opponents)?,
        ticks: args.get("ticks").int(allowed_ticks)?,
        seed: args.get("seed").optional(Arg::bounded)?,
        allies: args
            .get("allies")
            .optional(|allies| allies.name_in(&manifest.opponents))?,
        policy: practice_policy(manifest, &args.get("artifact"))?,
        options: unchecked(&args.get("options")),
        profile: flag(args, "profile")?,
        keep_logs_from: args.get("keepLogsFrom").optional(Arg::count)?.unwrap_or(0),
    })
}

fn is_comparison(args: &Arg<'_>) -> bool {
    let members = ["games", "opponentVersion", "opponentPolicyId"];
    members
        .iter()
        .any(|member| args.get(member).raw().is_some())
}

fn baseline(manifest: &Manifest, args: &Arg<'_>) -> Result<Baseline, Error> {
    let level = args
        .get("opponent")
        .optional(|level| level.name_in(&manifest.opponents))?;
    let version = args.get("opponentVersion").optional(Arg::version)?;
    let id = args.get("opponentPolicyId").optional(Arg::str)?;
    match (level, version, id) {
        (Some(level), None, None) => Ok(Baseline::Bot(level)),
        (None, Some(version), None) => Ok(Baseline::Version(version)),
        (None, None, Some(id)) => Ok(Baseline::Pool(id.into())),
        _ => {
            let wanted = "exactly one of opponent, opponentVersion and opponentPolicyId";
            Err(args.get("opponent").fault(SchemaCode::UnknownField, wanted))
        }
    }
}

fn comparison(manifest: &Manifest, args: &Arg<'_>) -> Result<ComparisonRequest, Error> {
    let allowed_ticks = PracticeRequest::allowed_ticks(manifest)?;
    args.closed(COMPARISON_REQUEST.members)?;
    Ok(ComparisonRequest {
        games: args
            .get("games")
            .int(ComparisonRequest::allowed_games(manifest)?)?,
        baseline: baseline(manifest, args)?,
        ticks: args
            .get("ticks")
            .optional(|ticks| ticks.int(allowed_ticks))?,
        seed: args.get("seed").optional(Arg::bounded)?,
        allies: args
            .get("allies")
            .optional(|allies| allies.name_in(&manifest.opponents))?,
        policy: practice_policy(manifest, &args.get("artifact"))?,
        options: unchecked(&args.get("options")),
    })
}

fn ladder(args: &Arg<'_>) -> Result<LadderRequest, Error> {
    args.closed(LADDER_REQUEST.members)?;
    Ok(LadderRequest {
        policy_id: args.get("policyId").optional(Arg::str)?.map(String::from),
        only_losses: flag(args, "onlyLosses")?,
    })
}

/// Reads the game's own request for a run outside any match, which must bring its `artifact`.
pub fn practice_request(manifest: &Manifest, given: Value<'_>) -> Result<PracticeRequest, Error> {
    let request = practice(manifest, &Arg::from_game("Practice", Some(given)))?;
    match request.policy {
        PracticePolicy::Active => Err(PracticeRequest::no_policy("Practice")),
        _ => Ok(request),
    }
}

/// What a commander with the default settings is told in the lobby, by `{role?, topic?, page?}`.
pub fn preview_briefing(manifest: &Arc<Manifest>, request: Value<'_>) -> Result<Tape, Error> {
    let args = Arg::from_game("Arguments", Some(request));
    let role = args
        .closed(&["role", "topic", "page"])?
        .get("role")
        .optional(|role| role.name_in(&manifest.roles))?;
    let (settings, guide) = (SeatSettings::default_for(manifest)?, Guide::new(manifest));
    let Some(topic) = topic(&args)? else {
        return Ok(brief_unseated(&guide, None, role.unwrap_or(0), &settings));
    };
    let page = topic
        .answer(&guide, || Ok(None))
        .map_err(|error| args.quote_member(&["topic", "page"], error))?;
    Ok(page.to_tape())
}
