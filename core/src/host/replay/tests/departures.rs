//! What playback notices, and what it must let pass.

use serde_json::json;

use super::fixture::{Cards, Recorded, Time};
use crate::model::{ErrorCode, Outcome};

fn reshuffled() -> Cards {
    Cards::with(|game| game.hands = [vec![1, 5, 6], vec![7, 8, 9], vec![2, 3, 4]])
}

fn drifting(tick: u64) -> Cards {
    Cards::with(|game| game.drifts_at = Some(tick))
}

/// Both forms of the replay play to their end.
fn assert_no_departure(recorded: &mut Recorded, game: &Cards) {
    for replay in [recorded.replay(), recorded.released_replay()] {
        assert_eq!(recorded.departure(&replay, game.clone()), None);
    }
}

#[test]
fn another_answer_is_a_departure() {
    let mut recorded = Recorded::new(Time::Real);
    recorded.play(0, &[1, 5]);
    recorded.play(1, &[4]);
    let replay = recorded.replay();
    assert_eq!(replay["checks"]["refused"], "EA==");
    assert_no_departure(&mut recorded, &Cards::dealt());
    assert_eq!(
        recorded.departure(&replay, reshuffled()).unwrap(),
        "0: it accepts the intent of red/captain in entry 4, which was refused"
    );
    let without_four = Cards::with(|game| game.hands[1].clear());
    assert_eq!(
        recorded.departure(&replay, without_four).unwrap(),
        "0: it refuses as blocked the intent of blue/captain in entry 5, which was accepted"
    );
}

#[test]
fn a_turn_based_game_is_compared_at_every_tick_and_move() {
    let mut recorded = Recorded::new(Time::Turns).play_out(10);
    let replay = recorded.replay();
    for tick in 0..=20 {
        assert_eq!(
            recorded.departure(&replay, drifting(tick)).unwrap(),
            format!("{tick}: the observation of a seat differs")
        );
    }
}

#[test]
fn a_real_time_game_is_compared_in_its_opening_then_now_and_then_and_at_its_end() {
    let mut recorded = Recorded::new(Time::Real).play_out(50);
    let replay = recorded.replay();
    // Nine seats take a tick each. Then three bots share 40 rounds of two ticks.
    for (from, found, seat) in [
        (0, 1, "red/captain"),
        (5, 5, "blue/scout"),
        (10, 36, "red/captain"),
        (37, 63, "blue/captain"),
        (91, 101, "red/captain"),
    ] {
        assert_eq!(
            recorded.departure(&replay, drifting(from)).unwrap(),
            format!("{found}: the observation of {seat} differs")
        );
    }
}

#[test]
fn earlier_ticks_can_be_sought_after_a_departure() {
    let mut recorded = Recorded::new(Time::Turns).play_out(10);
    let mut playback = recorded.playback(&recorded.replay(), drifting(7)).unwrap();
    let error = playback.seek(None).unwrap_err();
    assert_eq!((error.code, playback.tick()), (ErrorCode::Invalid, 7));
    for _ in 0..2 {
        assert_eq!(playback.seek(Some(7)), Err(error.clone()));
        assert_eq!(playback.seek(Some(8)), Err(error.clone()));
        assert_eq!((playback.seek(Some(6)), playback.tick()), (Ok(()), 6));
    }
}

#[test]
fn another_outcome_is_a_departure_in_both_forms() {
    for (time, last) in [(Time::Real, 3), (Time::Turns, 2)] {
        let mut recorded = Recorded::new(time).play_out(1);
        assert_no_departure(&mut recorded, &Cards::dealt());
        for replay in [recorded.replay(), recorded.released_replay()] {
            let misere = Cards::with(|game| game.is_misere = true);
            assert_eq!(
                recorded.departure(&replay, misere).unwrap(),
                format!("{last}: the outcome of red is loss, and the record has win")
            );
        }
    }
}

#[test]
fn an_outcome_that_comes_early_or_late_is_a_departure() {
    let mut recorded = Recorded::new(Time::Real);
    recorded.play(0, &[1, 2]);
    recorded.play(1, &[4, 5]);
    recorded.step(2);
    recorded.play(0, &[3]);
    recorded.step(3);
    let (replay, released) = (recorded.replay(), recorded.released_replay());
    assert_eq!(replay["checks"]["outcomeTicks"], json!({"red": 3}));
    let short = |team: usize| Cards::with(|game| game.hands[team].truncate(2));
    let endless = || Cards::with(|game| game.never_ends = true);
    for (replay, game, wanted) in [
        (
            &released,
            short(0),
            "1: the outcome of red is win, and the record has it playing on until tick 2",
        ),
        (
            &released,
            short(1),
            "1: the outcome of blue is win, and the record has running",
        ),
        (
            &released,
            endless(),
            "5: the outcome of red is running, and the record has win",
        ),
        (
            &replay,
            endless(),
            "3: the outcome of red is running, and the record has win",
        ),
    ] {
        assert_eq!(recorded.departure(replay, game).unwrap(), wanted);
    }

    let mut later = replay.clone();
    later["checks"]["outcomeTicks"]["red"] = json!(4);
    assert_eq!(
        recorded.departure(&later, Cards::dealt()).unwrap(),
        "3: the outcome of red is win, and the record has running until tick 4"
    );
}

#[test]
fn a_match_that_is_over_before_the_last_tick_is_a_departure() {
    let mut recorded = Recorded::new(Time::Real).play_out(1);
    let mut replay = recorded.released_replay();
    replay["ticks"] = json!(9);
    assert_eq!(
        recorded.departure(&replay, Cards::dealt()).unwrap(),
        "3: the match is over, and the record plays on until tick 9"
    );
}

#[test]
fn a_released_replay_whose_play_is_refused_departs_where_that_begins() {
    let mut recorded = Recorded::new(Time::Real).play_out(4);
    assert_eq!(
        recorded
            .departure(&recorded.released_replay(), reshuffled())
            .unwrap(),
        "4: from there it refuses 6 of 6 intents, and at the last tick the outcome of red is running, \
         where the record has win"
    );
}

#[test]
fn a_match_that_the_host_ended_plays_back_although_players_sent_bad_intents() {
    let scripts: [fn(&mut Recorded, u32); 5] = [
        |_, _| {},
        // Every team is stuck on one card.
        |recorded, _| (0..3).for_each(|team| recorded.play(team, &[0])),
        // One team guesses, and another has played properly.
        |recorded, tick| {
            if tick == 0 {
                recorded.play(1, &[4]);
            }
            recorded.play(0, &[4 + tick]);
        },
        // A team tries cards until one is accepted.
        |recorded, tick| {
            recorded.play(tick as usize % 3, &[0, 0, 3 * (tick % 3) + tick / 3 + 1, 0])
        },
        // Teams also play when it is not their turn.
        |recorded, tick| {
            (0..3).for_each(|team| recorded.play(team, &[3 * (tick % 3) + tick / 3 + 1]));
        },
    ];
    for script in scripts {
        let mut recorded = Recorded::new(Time::Real);
        for tick in 0..5 {
            script(&mut recorded, tick);
            recorded.step(1);
        }
        recorded.end();
        assert_no_departure(&mut recorded, &Cards::dealt());
    }
}

#[test]
fn checks_say_that_the_host_ended_a_match_in_which_everything_was_refused() {
    let mut recorded = Recorded::new(Time::Turns);
    recorded.play(0, &[4, 5, 6, 7]);
    recorded.end();
    assert_eq!(recorded.departure(&recorded.replay(), Cards::dealt()), None);
}

#[test]
fn a_turn_based_match_can_end_with_no_step_and_lose_teams_between_moves() {
    for forgets_outcomes in [false, true] {
        let game = Cards::with(|game| game.forgets_outcomes = forgets_outcomes);
        let mut recorded = Recorded::of(game.clone(), Time::Turns, None);
        // The match reads outcomes after a batch, so red sends a card more than it has.
        recorded.play(0, &[1, 2, 3, 3]);
        recorded.play(1, &[4, 5, 6]);
        recorded.play(2, &[7, 8, 9]);
        for replay in [recorded.replay(), recorded.released_replay()] {
            let mut playback = recorded.playback(&replay, game.clone()).unwrap();
            playback.seek(None).unwrap();
            let state = playback.state();
            assert_eq!(state.tick, 0);
            assert!((0..3).all(|team| state.outcomes.get(team) == Some(&Outcome::Win)));
        }
    }
}

#[test]
fn steps_of_a_turn_based_game_that_leave_its_tick_are_made_again() {
    for tick in [0, 1] {
        let game = Cards::with(|game| (game.steps_pass_hands, game.tick) = (true, tick));
        let mut recorded = Recorded::of(game.clone(), Time::Turns, None);
        recorded.step(1);
        recorded.play(0, &[7]);
        recorded.take_back(|recorded| {
            recorded.play(0, &[8]);
            recorded.step(1);
        });
        recorded.step(4);
        recorded.play(0, &[4]);
        let mut playback = recorded.playback(&recorded.replay(), game).unwrap();
        playback.seek(None).unwrap();
        assert_eq!(
            playback.game().hands,
            [vec![5, 6], vec![8, 9], vec![1, 2, 3]]
        );
    }
}

#[test]
fn a_restore_leaves_the_replay_of_a_match_that_went_straight() {
    for time in [Time::Real, Time::Turns] {
        let [straight, restored] = [false, true].map(|has_detours| {
            let mut recorded = Recorded::new(time);
            for ticks in [0, 3, 40, 27] {
                recorded.step(ticks);
                recorded.play(0, &[0]);
                if has_detours {
                    recorded.take_back(|recorded| recorded.play(1, &[4, 0]));
                    recorded.take_back(|recorded| {
                        recorded.play(2, &[0, 7]);
                        recorded.step(60);
                    });
                }
            }
            recorded.play_out(2).replay()
        });
        assert_eq!(straight, restored);
    }
}

#[test]
fn an_outcome_that_a_restore_took_back_from_the_game_is_not_compared() {
    let mut recorded = Recorded::new(Time::Real);
    recorded.take_back(|recorded| {
        recorded.play(0, &[1, 2, 3]);
        recorded.step(1);
    });
    recorded.step(5);
    let replay = recorded.replay();
    assert_eq!(replay["outcomes"]["red"], "win");
    assert_eq!(recorded.departure(&replay, Cards::dealt()), None);
}

#[test]
fn checks_that_do_not_fit_are_invalid_and_later_ones_are_ignored() {
    let mut recorded = Recorded::new(Time::Real).play_out(1);
    for (member, value) in [
        ("version", json!(0)),
        ("refused", json!("AAAB")),
        ("refused", json!("?")),
        ("digests", json!("AQ==")),
        // These are at tick 9, after 99 entries, of a ninth team and of a ninth role.
        ("digests", json!("CQABAAEB")),
        ("digests", json!("AWMBAAEB")),
        ("digests", json!("AQAJAAEB")),
        ("digests", json!("AQABCQEB")),
        ("outcomeTicks", json!({"red": 4})),
        ("outcomeTicks", json!({"pink": 1})),
        ("ended", json!(null)),
    ] {
        let mut replay = recorded.replay();
        replay["checks"][member] = value;
        let error = recorded.playback(&replay, Cards::dealt()).err().unwrap();
        assert_eq!(error.code, ErrorCode::Invalid);
        assert!(error.message.contains(member), "{error}");
    }
    let mut replay = recorded.replay();
    replay["checks"] = json!({"version": 2});
    assert_eq!(recorded.departure(&replay, drifting(0)), None);
}
