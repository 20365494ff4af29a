//! What the targets in `tests/fuzz` have brought to light.

#[allow(dead_code)]
#[path = "host/game.rs"]
mod game;

use std::sync::Arc;

use game::*;
use playerthree::guide::Guide;
use playerthree::manifest::Manifest;
use twox_hash::XxHash3_64;

#[test]
fn a_guide_without_fuel_states_the_budget_in_cpu_time() {
    let guide = Guide::new(&Arc::new(Manifest::from_json(manifest_json()).unwrap()));
    assert!(
        guide
            .topic("modes", 1, None)
            .unwrap()
            .text
            .contains("100 ms of CPU time")
    );
}

#[test]
fn a_forged_snapshot_cannot_make_the_game_observe_from_a_later_tick() {
    let mut played = with_policy("const think = () => []");
    let mut snapshot = played.snapshot_policies().unwrap();
    // The tick of the policy's last round follows its seat and its artifact's hash.
    let seat = b"red/captain";
    let at = snapshot
        .windows(seat.len())
        .position(|bytes| bytes == seat)
        .unwrap()
        + seat.len()
        + 32;
    assert_eq!(std::mem::replace(&mut snapshot[at], 100), 0);
    let (sealed, sum) = snapshot.split_last_chunk_mut().unwrap();
    *sum = XxHash3_64::oneshot(sealed).to_le_bytes();

    played.restore_policies(&snapshot).unwrap();
    rounds(&mut played, 1);
    assert_eq!(
        calls_of(&mut played, "observe"),
        ["red.captain since 0 [1]"]
    );
}
