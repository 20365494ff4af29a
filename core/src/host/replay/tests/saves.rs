//! A replay that goes through a save.

use twox_hash::XxHash3_64;

use super::fixture::{Cards, Recorded, Time};
use crate::host::replay::chunk::Chunk;
use crate::host::replay::saved::SavedReplay;
use crate::host::setup::{CheckpointCount, Persistence, Sides, TickInterval};
use crate::model::{Bounded, ErrorCode};
use crate::object;

fn persistent() -> Recorded {
    let persistence = Persistence {
        checkpoint_ticks: TickInterval::new(30).unwrap(),
        checkpoints: CheckpointCount::new(2).unwrap(),
    };
    Recorded::of(Cards::dealt(), Time::Real, Some(persistence))
}

/// Every third intent is refused. A hundred ticks fill more than two chunks.
fn flood(recorded: &mut Recorded, ticks: u64) {
    for _ in 0..ticks {
        for _ in 0..10 {
            recorded.play(1, &[0]);
            (0..2).for_each(|_| recorded.send(2, &object! { "kind" => "hold" }));
        }
        recorded.play(1, &[]);
        recorded.step(1);
    }
}

fn save_and_resume(recorded: &mut Recorded) {
    recorded.resume(&recorded.recorder.save()).unwrap();
}

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
    bytes
}

/// A save of one run of entries, which is a chunk (0) or text (1).
fn forged(kind: u8, run: &[u8]) -> Vec<u8> {
    let body = ([1u8, 0, 0], [0u8; 4], (1u8, kind, run), [0u8; 5]);
    sealed(postcard::to_extend(&body, b"P3REPLAY".to_vec()).unwrap())
}

/// Red is out, and a move of blue's has been taken back.
fn short_match() -> Recorded {
    let mut recorded = Recorded::new(Time::Real);
    recorded.play(0, &[1, 0, 2, 3]);
    recorded.step(12);
    recorded.take_back(|recorded| recorded.play(1, &[4]));
    recorded
}

#[test]
fn a_resumed_match_ends_with_the_replay_of_an_uninterrupted_one() {
    for time in [Time::Real, Time::Turns] {
        let [straight, mut resumed] = [false, true].map(|saves| {
            let mut recorded = Recorded::new(time);
            for ticks in [0, 4, 100, 33] {
                flood(&mut recorded, ticks);
                if ticks == 100 {
                    recorded.play(0, &[1, 2, 3]);
                    recorded.step(1);
                }
                if saves {
                    save_and_resume(&mut recorded);
                    recorded.take_back(|recorded| flood(recorded, 50));
                }
            }
            recorded.end();
            recorded
        });
        save_and_resume(&mut resumed);
        assert_eq!(resumed.replay(), straight.replay());
        assert_eq!(resumed.departure(&straight.replay(), Cards::dealt()), None);
    }
}

#[test]
fn a_persistent_match_keeps_checks_for_its_window_and_resumes_with_a_new_one() {
    let (mut straight, mut resumed) = (persistent(), persistent());
    flood(&mut straight, 100);
    flood(&mut resumed, 100);
    save_and_resume(&mut resumed);
    assert_eq!(resumed.replay()["window"]["from"], 100);
    for ticks in [0, 10, 1000] {
        for recorded in [&mut straight, &mut resumed] {
            flood(recorded, ticks);
            let replay = recorded.replay();
            assert!(replay["checks"].to_string().len() < 450);
            assert_eq!(recorded.departure(&replay, Cards::dealt()), None);
        }
    }
    assert_eq!(resumed.replay(), straight.replay());

    let mut playback = resumed.playback(&resumed.replay(), Cards::dealt()).unwrap();
    playback.game().drifts_at = Some(0);
    let error = playback.seek(None).unwrap_err();
    assert!(
        error.message.contains("tick 1089: the observation"),
        "{error}"
    );
}

#[test]
fn a_broken_replay_stays_broken() {
    let mut recorded = short_match();
    recorded
        .recorder
        .rewind(None, &mut recorded.guard, &recorded.sides);
    save_and_resume(&mut recorded);
    assert!(
        recorded
            .try_replay()
            .unwrap_err()
            .message
            .contains("no replay")
    );
}

#[test]
fn an_enormous_entry_survives_a_save() {
    let mut recorded = Recorded::new(Time::Real);
    for _ in 0..2 {
        recorded.send(0, &object! { "note" => "1,".repeat(400_000) });
        flood(&mut recorded, 50);
    }
    let before = recorded.replay();
    save_and_resume(&mut recorded);
    assert_eq!(recorded.replay(), before);
}

#[test]
fn a_save_of_version_1_resumes() {
    let mut recorded = Recorded::new(Time::Real);
    flood(&mut recorded, 50);
    recorded.take_back(|recorded| recorded.play(1, &[4]));
    recorded.play(0, &[1, 2, 3]);
    recorded.step(1);
    let before = recorded.replay();
    let sample = include_bytes!("../../../../../tests/cases/replays/saved-1.bin");
    recorded.resume(sample).unwrap();
    let replay = recorded.replay();
    assert_eq!(replay["entries"], before["entries"]);
    assert_eq!(replay["checks"]["outcomeTicks"]["red"], 51);
    assert_eq!(recorded.departure(&replay, Cards::dealt()), None);
    let drifting = Cards::with(|game| game.drifts_at = Some(10));
    assert!(
        recorded
            .departure(&replay, drifting)
            .unwrap()
            .starts_with("36: ")
    );
}

#[test]
fn a_save_of_another_match_or_version_is_refused() {
    let saved = short_match().recorder.save();
    let mut without_blue = short_match();
    without_blue.sides = Sides::new(&without_blue.manifest, 1, None, vec![0, 2], None).unwrap();
    let later = sealed(b"P3REPLAY\x02".into());
    for (mut recorded, bytes, wanted) in [
        (
            Recorded::new(Time::Real),
            &saved,
            "is of another match, or of a later tick",
        ),
        (
            without_blue,
            &saved,
            "is of another match, or of a later tick",
        ),
        (
            persistent(),
            &saved,
            "and the match differ in being persistent",
        ),
        (
            short_match(),
            &later,
            "has version 2, and this release reads 1",
        ),
    ] {
        let wanted = ErrorCode::Invalid.because(format_args!("the saved replay {wanted}"));
        assert_eq!(recorded.resume(bytes), Err(wanted));
    }
}

#[test]
fn forged_entries_are_refused() {
    let entry = r#"[0,"red","captain","forfeit"]"#;
    let both = |lines: &str| {
        [
            forged(0, Chunk::pack(lines).as_bytes()),
            forged(1, lines.as_bytes()),
        ]
    };
    for bytes in both(&format!("{entry}\n")) {
        assert!(SavedReplay::read(&bytes).is_ok());
    }
    for lines in [
        String::new(),
        entry.into(),
        format!("{entry}\n\n"),
        format!("{entry},{entry}\n"),
        format!("{entry}],\"seed\":5,\"more\":[{entry}\n"),
        "[0,\"red\",\"captain\",\n\"forfeit\"]\n".into(),
        "[0,\"red\",\"captain\",\"forfeit\",\"\u{1}\"]\n".into(),
        "[]\n".into(),
    ] {
        for bytes in both(&lines) {
            assert!(SavedReplay::read(&bytes).is_err(), "{lines}");
        }
    }
    let bomb = Chunk::pack(&format!("{entry}\n").repeat(100_000));
    assert!(SavedReplay::read(&forged(0, bomb.as_bytes())).is_err());
}

#[test]
fn no_damage_to_a_save_causes_a_later_panic() {
    let saved = short_match().recorder.save();
    let body = &saved[..saved.len() - 8];
    for at in 0..body.len() {
        assert!(SavedReplay::read(&saved[..at]).is_err());
        assert!(SavedReplay::read(&sealed(body[..at].into())).is_err());
        for flip in [1, 0x40, 0x80] {
            let mut bytes = saved.clone();
            bytes[at] ^= flip;
            assert!(SavedReplay::read(&bytes).is_err());

            let mut recorded = short_match();
            let mark = recorded.recorder.mark();
            match recorded.resume(&sealed(bytes[..body.len()].into())) {
                Ok(()) => {
                    recorded.take_back(|recorded| flood(recorded, 2));
                    flood(&mut recorded, 2);
                    _ = recorded.try_replay();
                    recorded
                        .recorder
                        .rewind(Some(mark), &mut recorded.guard, &recorded.sides);
                }
                Err(error) => assert_eq!(error.code, ErrorCode::Invalid),
            }
        }
    }
}

#[test]
fn a_save_can_be_read_on_another_thread() {
    let saved = short_match().recorder.save();
    let read = std::thread::spawn(move || SavedReplay::read(&saved));
    assert!(read.join().unwrap().is_ok());
}
