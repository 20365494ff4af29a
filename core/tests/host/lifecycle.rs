use playerthree::host::*;
use serde_json::json;

use crate::game::*;

#[test]
fn creation_follows_the_contracts_order() {
    let defaults = HostConfig {
        match_options: Some(tape(json!({"size": 3, "fog": true}))),
        ..HostConfig::default()
    };
    let config = MatchConfig {
        seed: Some(7),
        options: Some(tape(json!({"fog": false}))),
        teams: Some(vec![2, 0]),
        controllers: vec![
            (RED_SCOUT, Controller::Human),
            (Seat { team: 2, role: 0 }, Controller::Policy),
        ],
        bot_levels: vec![(2, 0)],
        ..MatchConfig::default()
    };
    let mut created = host_with(|_| (), defaults)
        .unwrap()
        .create_match(&config, Recorder::create)
        .unwrap();
    let mandate =
        r#"{"autonomy":"autonomous","directive":{"stance":"calm"},"whenAbsent":"policy"}"#;
    let expected = [
        r#"create 7 [0, 2] Some({"size":3,"fog":false})"#,
        "create_bot red.captain 1",
        &format!("seat red.captain Bot {mandate}"),
        "match_data red.captain",
        r#"init_bot red.captain {"map":"red.captain"}"#,
        &format!("seat red.scout Human {mandate}"),
        &format!("seat green.captain Policy {mandate}"),
        "create_bot green.scout 0",
        &format!("seat green.scout Bot {mandate}"),
        "match_data green.scout",
        r#"init_bot green.scout {"map":"green.scout"}"#,
    ];
    assert_eq!(calls(&mut created), expected);
}

#[test]
fn a_bad_config_never_reaches_the_game() {
    let base = MatchConfig::default;
    for config in [
        MatchConfig {
            seed: Some(1 << 53),
            ..base()
        },
        MatchConfig {
            options: Some(tape(json!({"size": 0}))),
            ..base()
        },
        MatchConfig {
            teams: Some(vec![]),
            ..base()
        },
        MatchConfig {
            teams: Some(vec![0, 0]),
            ..base()
        },
        MatchConfig {
            teams: Some(vec![3]),
            ..base()
        },
        MatchConfig {
            teams: Some(vec![0]),
            controllers: vec![(BLUE, Controller::Bot)],
            ..base()
        },
        MatchConfig {
            controllers: vec![(Seat { team: 0, role: 2 }, Controller::Bot)],
            ..base()
        },
        MatchConfig {
            bot_levels: vec![(0, 3)],
            ..base()
        },
    ] {
        let created =
            host().create_match::<Recorder>(&config, |_| panic!("created with {config:?}"));
        assert_eq!(created.err().unwrap().code, ErrorCode::Invalid);
    }
}

#[test]
fn a_directive_without_a_default_stops_the_host() {
    let with_id = |json: &mut serde_json::Value| {
        json["directive"]["fields"]["unit"] = json!({"t": "id", "prefix": "u"})
    };
    assert!(
        host_with(with_id, HostConfig::default())
            .err()
            .unwrap()
            .message
            .contains("unit")
    );
}

#[test]
fn a_match_counts_against_the_limit_until_it_is_dropped() {
    let host = host_with(
        |_| (),
        HostConfig {
            max_matches: Some(1),
            ..HostConfig::default()
        },
    )
    .unwrap();
    let create = || host.create_match(&MatchConfig::default(), Recorder::create);
    let failed =
        host.create_match::<Recorder>(&MatchConfig::default(), |_| Err(GameError("no".into())));
    assert_eq!(failed.err().unwrap().to_string(), "game_failed: no");
    let first = create().unwrap();
    assert_eq!(create().err().unwrap().code, ErrorCode::Busy);
    drop(first);
    assert!(create().is_ok());
}

#[test]
fn the_first_final_outcome_sticks_and_the_last_ends_the_match() {
    let mut played = duel(&[(RED, Controller::Bot), (BLUE, Controller::Bot)]);
    played.game().outcomes.insert(0, Outcome::Loss);
    rounds(&mut played, 1);
    played.game().outcomes.insert(0, Outcome::Win);
    calls(&mut played);
    rounds(&mut played, 1);
    assert_eq!(calls_of(&mut played, "think_bot"), ["blue.captain"]);
    assert_eq!(
        (played.outcome(0), played.rank(0), played.is_over()),
        (Ok(Outcome::Loss), Ok(None), false)
    );
    assert_eq!(
        played
            .set_controller(RED, Controller::None, None)
            .unwrap_err()
            .code,
        ErrorCode::Forbidden
    );

    played.game().outcomes.insert(1, Outcome::Win);
    rounds(&mut played, 3);
    assert_eq!(
        (played.tick(), played.rank(0), played.rank(1)),
        (5, Ok(Some(2)), Ok(Some(1)))
    );
    assert!(matches!(played.take_events()[..], [Event::Ended(_)]));
    assert_eq!(played.report(1).unwrap().unwrap().root().to_json(), "1");
    assert_eq!(played.outcome(2).unwrap_err().code, ErrorCode::Invalid);
}

#[test]
fn the_games_ranks_count_only_if_they_keep_the_rules() {
    use Outcome::{Draw, Loss};
    for (declared, expected) in [
        (vec![], [3, 1, 1]),
        (vec![2, 2, 1], [2, 2, 1]),
        (vec![1, 1, 2], [3, 1, 1]),
    ] {
        let mut played = host()
            .create_match(&MatchConfig::default(), Recorder::create)
            .unwrap();
        played.game().outcomes = (0..).zip([Loss, Draw, Draw]).collect();
        played.game().ranks = (0..).zip(declared).collect();
        played.step().unwrap();
        assert_eq!(
            [0, 1, 2].map(|team| played.rank(team).unwrap().unwrap()),
            expected
        );
    }
}

#[test]
fn a_failed_step_names_its_cause_and_the_next_goes_on() {
    let mut played = duel(&[]);
    played.game().failing = Some("step");
    assert_eq!(
        played.step().unwrap_err().to_string(),
        "game_failed: step broke"
    );
    played.game().failing = None;
    played.step().unwrap();
    let mut unbroken = duel(&[]);
    unbroken.step().unwrap();
    assert!(played.replay().unwrap().root() == unbroken.replay().unwrap().root());
}
