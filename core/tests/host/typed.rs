//! A game that uses the typed calls alone, on a clock of its own.

use playerthree::host::*;
use serde_json::json;

use crate::game::*;

const HOLDER: &str = "const think = () => [{ kind: 'hold' }];";

/// Red's captain is an agent. The clock stands at 0.
fn with_agent() -> (Host, Match<Recorder>, Principal) {
    let host = host_with(
        |json| json["control"]["pausable"] = json!({"maxPauseSeconds": 60}),
        HostConfig::default(),
    )
    .unwrap();
    host.set_time(0.0).unwrap();
    let mut played = duel_on(&host, &[]);
    played
        .assign(Assignment::new(RED, "ann", Controller::Agent))
        .unwrap();
    let token = played.mint_seat_token(RED).unwrap();
    let agent = played.authenticate(&token).unwrap();
    (host, played, agent)
}

fn mandate(played: &Match<Recorder>, autonomy: Autonomy, when_absent: WhenAbsent) -> Mandate {
    let directive = tape(json!({"stance": "calm"}));
    Mandate::new(
        played.manifest(),
        autonomy,
        when_absent,
        directive.root(),
        None,
    )
    .unwrap()
}

/// Polls until the call has ended.
fn finish(played: &mut Match<Recorder>, reply: Reply) -> Result<CallResult, Error> {
    let ticket = match reply {
        Reply::Now(result) => return Ok(result),
        Reply::Later(ticket) => ticket,
    };
    loop {
        played.poll();
        for event in played.take_events() {
            if let Event::Reply(answered, result) = event
                && answered == ticket
            {
                return result;
            }
        }
        assert!(played.has_background_work(), "the call is still open");
    }
}

fn change(played: &mut Match<Recorder>, reply: Result<Reply, Error>) -> ChangeResult {
    match finish(played, reply.unwrap()).unwrap() {
        CallResult::Change(result) => *result,
        other => panic!("{other:?}"),
    }
}

fn wait(seconds: f64) -> SeatCall {
    SeatCall::Wait(WaitRequest {
        seconds: WaitSeconds::new(seconds).unwrap(),
        until: EventKinds::default(),
    })
}

#[test]
fn a_supervised_deploy_is_installed_once_its_owner_approves() {
    let (_host, mut played, agent) = with_agent();
    played
        .set_mandate(
            RED,
            mandate(&played, Autonomy::Supervised, WhenAbsent::Policy),
        )
        .unwrap();
    let proposed = played.call(agent, RED, SeatCall::PolicyDeploy(source(&played, HOLDER)));
    let ChangeResult::AwaitingApproval(AwaitingApproval { approval, .. }) =
        change(&mut played, proposed)
    else {
        panic!()
    };
    assert_eq!(played.status(RED).unwrap().row.policy_version, None);

    let decided = played.resolve_approval(
        RED,
        &ApprovalDecision {
            id: approval.id,
            approve: true,
        },
    );
    assert!(matches!(
        change(&mut played, decided),
        ChangeResult::Deployed(Deployed { version: 1, .. })
    ));
    rounds(&mut played, 2);
    let status = played.status(RED).unwrap().policy.unwrap();
    assert_eq!(
        (status.stats.unwrap().calls, status.approval.unwrap().status),
        (2, ApprovalStatus::Approved)
    );
}

#[test]
fn an_agent_acts_within_its_scopes() {
    let (_host, mut played, agent) = with_agent();
    let act = |played: &mut Match<Recorder>| {
        let intents = IntentBatch::new(tape(json!([{"kind": "hold"}])).root()).unwrap();
        match played.call(agent, RED, SeatCall::Act(intents)).unwrap() {
            Reply::Now(CallResult::Acks(mut acks)) => acks.remove(0).refusal,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(act(&mut played), None);
    played.set_scopes(RED, &[Scope::Policy]).unwrap();
    assert_eq!(act(&mut played), Some(Refusal::OutOfScope));
    assert_eq!(
        played.call(agent, BLUE, SeatCall::Ready).unwrap_err().code,
        ErrorCode::Forbidden
    );
}

#[test]
fn a_pause_begins_and_runs_out_on_the_games_clock() {
    let (host, mut played, _) = with_agent();
    played
        .set_mandate(
            RED,
            mandate(&played, Autonomy::Autonomous, WhenAbsent::Pause),
        )
        .unwrap();
    assert_eq!(played.paused().unwrap().seats[0].seat.seat(), RED);
    assert_eq!(
        (played.step().unwrap_err().code, played.next_deadline()),
        (ErrorCode::Paused, Some(60_000.0))
    );
    host.set_time(60_000.0).unwrap();
    played.step().unwrap();
    assert!(played.paused().is_none());
}

#[test]
fn an_agent_that_is_given_a_new_token_has_until_the_next_poll_to_return() {
    let (_host, mut played, agent) = with_agent();
    played.call(agent, RED, SeatCall::Ready).unwrap();
    played
        .set_mandate(
            RED,
            mandate(&played, Autonomy::Autonomous, WhenAbsent::Pause),
        )
        .unwrap();
    played.mint_seat_token(RED).unwrap();
    played.forfeit(9).unwrap_err();
    assert!(played.can_tick());
    played.poll();
    assert!(!played.can_tick());
}

#[test]
fn ending_a_match_answers_its_waits_without_a_poll() {
    let (_host, mut played, agent) = with_agent();
    let Reply::Later(ticket) = played.call(agent, RED, wait(30.0)).unwrap() else {
        panic!()
    };
    let outcomes = vec![
        (Side::Team(0), Outcome::Win),
        (Side::Team(1), Outcome::Loss),
    ];
    played.end(&MatchResult::Outcomes(outcomes)).unwrap();
    let tells_of_win = |event: &Event| matches!(event, Event::Reply(answered, Ok(CallResult::Waited(waited))) if *answered == ticket && waited.outcome == Outcome::Win);
    assert!(played.take_events().iter().any(tells_of_win));
    assert_eq!(played.rank(1), Ok(Some(2)));
}

#[test]
fn the_last_ready_seat_starts_the_match() {
    let (_host, mut played, agent) = with_agent();
    played
        .assign(Assignment::new(BLUE, "bob", Controller::Human))
        .unwrap();
    played
        .begin_ready_check(ReadySeconds::new(10.0).unwrap())
        .unwrap();
    assert!(matches!(
        played.call(agent, RED, SeatCall::Ready),
        Ok(Reply::Now(CallResult::Lobby(_)))
    ));
    played.set_human_joined(BLUE, true).unwrap();
    let states: Vec<_> = played
        .ready_check()
        .unwrap()
        .seats
        .iter()
        .map(|row| row.state)
        .collect();
    assert_eq!(states, [ReadinessState::Ready, ReadinessState::Online]);
    played.set_human_ready(BLUE, true).unwrap();
    assert!(played.can_tick());
}

#[test]
fn a_position_that_the_manifest_lacks_is_an_error_in_every_call() {
    let (_host, mut played, _) = with_agent();
    let (no_role, no_team) = (Seat { team: 0, role: 9 }, Seat { team: 9, role: 0 });
    for seat in [no_role, no_team] {
        let interval = StreamInterval::new(1).unwrap();
        let codes = [
            played.status(seat).map(drop),
            played.assign(Assignment::new(seat, "ann", Controller::Bot)),
            played.set_scopes(seat, &[]),
            played.mint_human_token(seat, None).map(drop),
            played.revoke_seat(seat),
            played.stream(seat, interval, None).map(drop),
            played
                .call(Principal::owner(seat.team), seat, SeatCall::Ready)
                .map(drop),
        ];
        assert_eq!(
            codes.map(|result| result.unwrap_err().code),
            [ErrorCode::Invalid; 7]
        );
    }
    let placed = vec![(Side::Team(9), Placement::new(1).unwrap())];
    assert_eq!(
        played
            .end(&MatchResult::Placements(placed))
            .unwrap_err()
            .code,
        ErrorCode::Invalid
    );
    assert_eq!(
        played.view_messages(9, 0).unwrap_err().code,
        ErrorCode::Invalid
    );
    let with_practice = |json: &mut serde_json::Value| {
        json["control"]["practice"] = json!({"maxTicks": 10, "concurrent": 1})
    };
    let policy = PracticePolicy::Source(source(&played, HOLDER));
    // With one team and a level for the allies, no seat would use `opponent`.
    let alone = HostConfig {
        teams: Some(vec![0]),
        ..HostConfig::default()
    };
    let practising = host_with(with_practice, alone).unwrap();
    for (opponent, ticks, seat) in [(9, 5, RED), (0, 11, RED), (0, 5, no_team)] {
        let request = PracticeRequest {
            policy: policy.clone(),
            allies: Some(0),
            ..PracticeRequest::new(opponent, ticks)
        };
        let refused = practising.practice(&request, Some(seat), Recorder::create);
        assert_eq!(refused.err().unwrap().code, ErrorCode::Invalid);
    }
}
