//! A forged snapshot is refused and changes nothing, or gives a policy that fails only as policies do.
//!
//! An input is a byte that picks a real snapshot, and then edits to it. The checksums are made right again.
#![no_main]

#[allow(dead_code)]
#[path = "../../../core/tests/host/game.rs"]
mod game;
#[path = "support/sandbox.rs"]
mod sandbox;

use std::sync::LazyLock;

use playerthree::data::Tape;
use playerthree::host::{Controller, ErrorCode, HostConfig, PolicySource};
use playerthree::limits::{PolicyLimits, Runtime};
use playerthree::sandbox::{Artifact, LoadOptions, SnapshotError};
use twox_hash::XxHash3_64;

const FUEL: u64 = 5_000_000;
const CHECKSUM_BYTES: usize = 8;
const POLICY_MARK: &[u8] = b"P3POLICY";
/// The sizes and counts of a snapshot lie within this many bytes of its start.
const HEAD_BYTES: usize = 512;
const MAX_EDITS: usize = 16;

const JS: &str = "const seen = new Map();
function think(obs) {
  seen.set(seen.size, [obs, Math.random(), /a+/.exec('baa'), 2n ** 70n]);
  log(JSON.stringify([...seen.keys()]));
  return [{ kind: 'move', x: seen.size % 8 }];
}";

/// It has every kind of state that a snapshot holds.
const WAT: &str = r#"(module
  (memory (export "memory") 1 4)
  (memory $second 0 2)
  (table $table 2 8 funcref)
  (global $count (mut i32) (i32.const 0))
  (global (mut i64) (i64.const -1))
  (global (mut f32) (f32.const 1))
  (global (mut f64) (f64.const 1))
  (global (mut v128) (v128.const i64x2 1 2))
  (global $next (mut funcref) (ref.func $grow))
  (elem (table $table) (i32.const 0) func $grow $other)
  (elem $spare func $other)
  (data (i32.const 0) "[{\"kind\":\"hold\"}]")
  (data $once "once")
  (func $grow (drop (memory.grow $second (i32.const 1))) (i32.store $second (i32.const 9) (global.get $count)))
  (func $other (param i32))
  (func (export "alloc") (param i32) (result i32) (i32.const 8192))
  (func (export "think") (param i32 i32) (result i64)
    (global.set $count (i32.add (global.get $count) (i32.const 1)))
    (drop (table.grow $table (global.get $next) (i32.const 1)))
    (call_indirect $table (i32.const 2))
    (data.drop $once)
    (elem.drop $spare)
    (i64.const 17)))"#;

static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| wat::parse_str(WAT).unwrap());

static ARTIFACTS: LazyLock<[Artifact; 3]> = LazyLock::new(|| {
    let policies = [
        (Runtime::Wasm, &WASM[..], None),
        (Runtime::Wasm, &WASM[..], Some(FUEL)),
        (Runtime::Js, JS.as_bytes(), Some(FUEL)),
    ];
    policies.map(|(runtime, code, fuel)| {
        let limits = PolicyLimits {
            fuel,
            memory_bytes: 1 << 20,
            ..PolicyLimits::default()
        };
        Artifact::compile(runtime, code, &limits).unwrap()
    })
});

fn seal(bytes: &mut [u8]) {
    if let Some((sealed, sum)) = bytes.split_last_chunk_mut::<CHECKSUM_BYTES>() {
        *sum = XxHash3_64::oneshot(sealed).to_le_bytes();
    }
}

fn forge(snapshot: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = snapshot[..snapshot.len() - CHECKSUM_BYTES].to_vec();
    for &[how, low, middle, high, value] in edits.as_chunks().0.iter().take(MAX_EDITS) {
        let span = if how & 8 == 0 {
            HEAD_BYTES.min(bytes.len())
        } else {
            bytes.len()
        };
        let Some(at) = (u32::from_le_bytes([low, middle, high, 0]) as usize).checked_rem(span)
        else {
            break;
        };
        match how & 7 {
            0 => bytes.insert(at, value),
            1 => _ = bytes.remove(at),
            2 => bytes.truncate(at),
            // A one-byte number becomes one of up to ten bytes.
            3 => {
                _ = bytes.splice(
                    at..=at,
                    vec![0xff; usize::from(value % 10)]
                        .into_iter()
                        .chain([value / 16]),
                )
            }
            4 => bytes[at] ^= 1 << (value % 8),
            _ => bytes[at] = value,
        }
    }
    // A match's snapshot ends with those of its policies.
    let mut end = bytes.len();
    for start in (1..end).rev() {
        if bytes[start] == POLICY_MARK[0] && bytes[start..end].starts_with(POLICY_MARK) {
            seal(&mut bytes[start..end]);
            end = start;
        }
    }
    bytes.extend([0; CHECKSUM_BYTES]);
    seal(&mut bytes);
    bytes
}

fn restore_instance(artifact: &Artifact, edits: &[u8]) {
    let observation = Tape::parse(r#"{"tick": 1, "units": [{"id": "u_1"}]}"#).unwrap();
    let Ok(mut instance) = artifact
        .load(&LoadOptions::default())
        .inspect_err(sandbox::check_error)
    else {
        return;
    };
    if instance
        .call(&observation)
        .result
        .inspect_err(sandbox::check_error)
        .is_err()
    {
        return;
    }
    let snapshot = instance.snapshot().unwrap();
    match instance.restore(&forge(&snapshot, edits)) {
        Ok(()) => {
            for _ in 0..2 {
                _ = instance
                    .call(&observation)
                    .result
                    .inspect_err(sandbox::check_error);
            }
            assert_eq!(instance.snapshot().is_err(), instance.is_dead());
        }
        Err(SnapshotError::Refused(_)) => assert!(instance.snapshot().unwrap() == snapshot),
        Err(error) => panic!("{error}"),
    }
}

fn restore_match(edits: &[u8]) {
    let host = game::host_with(
        |_| (),
        HostConfig {
            fuel: Some(FUEL),
            ..HostConfig::default()
        },
    )
    .unwrap();
    let mut played = game::duel_on(
        &host,
        &[
            (game::RED, Controller::Policy),
            (game::BLUE, Controller::Policy),
        ],
    );
    for seat in [game::RED, game::BLUE] {
        let source = PolicySource::new(played.manifest(), Runtime::Wasm, &WASM, &[]).unwrap();
        played.deploy(seat, source).unwrap();
    }
    game::rounds(&mut played, 1);
    let (saved_game, snapshot) = (played.game().clone(), played.snapshot_policies().unwrap());
    game::rounds(&mut played, 1);
    let before = played.snapshot_policies().unwrap();

    let later_game = std::mem::replace(played.game(), saved_game);
    if let Err(error) = played.restore_policies(&forge(&snapshot, edits)) {
        assert_eq!(error.code, ErrorCode::Invalid, "{}", error.message);
        assert!(played.snapshot_policies().unwrap() == before);
        *played.game() = later_game;
    }
    game::rounds(&mut played, 2);
    for observed in game::calls_of(&mut played, "observe") {
        let since_tick: u64 = observed.split(' ').nth(2).unwrap().parse().unwrap();
        assert!(since_tick <= played.tick());
    }
    played.snapshot_policies().unwrap();
    // A forged place in the replay leaves the match without one.
    assert!(
        played
            .replay()
            .err()
            .is_none_or(|error| error.message.contains("no replay"))
    );
    let traces = game::traces(&mut played);
    assert!(
        !traces.iter().any(|trace| trace.contains("host_error")),
        "{traces:?}"
    );
}

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&ARTIFACTS); }, |data: &[u8]| {
    let Some((which, edits)) = data.split_first() else { return };
    match ARTIFACTS.get(usize::from(which % 4)) {
        Some(artifact) => restore_instance(artifact, edits),
        None => restore_match(edits),
    }
});
