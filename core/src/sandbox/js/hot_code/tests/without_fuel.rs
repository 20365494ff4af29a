//! Instances of one source share the latest code.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::super::latest::{LatestCode, MAX_SKIPPED_PLANS};
use super::super::module::{BuildError, HotModule};
use super::super::plan::{MAX_GENERATIONS, Plan};
use super::{OFFERED_PLAN, Policy, artifact, engine, plan, refused_plan, reply};
use crate::process::OwnerId;
use crate::sandbox::PolicyError;
use crate::sandbox::protocol::{DUE, PLAN, PLAN_MAX_BYTES, THREW};

/// Offers `plan`, and waits until a worker has dealt with it.
fn compile(policy: &mut Policy, plan: &Plan) {
    let source = policy.source();
    let before = source.latest().version();
    policy.ask(PLAN, plan);
    let deadline = Instant::now() + Duration::from_secs(60);
    // The last reference must not be the worker's, or the test could not say when the source is dropped.
    let users = 3;
    while source.latest().version() == before || Arc::strong_count(&source) > users {
        assert!(Instant::now() < deadline, "the plan was not compiled");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn every_instance_of_a_source_takes_the_latest_code() {
    let mut first = Policy::load(&artifact("shared", None));
    let mut unrelated = Policy::load(&artifact("not shared", None));
    assert_eq!(first.digit(), 0);
    compile(&mut first, &plan(1, 4));
    compile(&mut first, &plan(2, 5));
    let mut second = Policy::load(&artifact("shared", None));
    assert_eq!(
        [first.digit(), second.digit(), unrelated.digit()],
        [5, 5, 0]
    );
}

#[test]
fn code_outlives_its_last_user_for_a_while() {
    let mut practice = Policy::load(&artifact("practised", None));
    compile(&mut practice, &plan(1, 4));
    let source = Arc::downgrade(&practice.source());
    drop(practice);
    assert_eq!(source.strong_count(), 0);
    assert_eq!(Policy::load(&artifact("practised", None)).digit(), 4);
}

#[test]
fn a_refusal_ends_compiling_and_keeps_the_code_in_use() {
    let mut first = Policy::load(&artifact("refused", None));
    compile(&mut first, &plan(1, 4));
    compile(&mut first, &refused_plan(2));
    let mut second = Policy::load(&artifact("refused", None));
    assert_eq!([first.digit(), second.digit()], [4, 4]);
    assert!(first.has_stopped() && second.has_stopped());
    assert!(first.source().latest().take_turn(&plan(2, 5)).is_none());
}

#[test]
fn only_the_next_generation_is_compiled_and_one_at_a_time() {
    let latest = LatestCode::default();
    for generation in 1..=MAX_GENERATIONS {
        assert!(latest.take_turn(&plan(generation - 1, 1)).is_none());
        assert!(latest.take_turn(&plan(generation + 1, 1)).is_none());
        let next = plan(generation, 1);
        // As when the job is dropped before it has begun.
        drop(latest.take_turn(&next).unwrap());
        let turn = latest.take_turn(&next).unwrap();
        assert!(latest.take_turn(&next).is_none());
        latest.finish(
            turn,
            HotModule::build(engine(false), &next, OwnerId::default()),
        );
    }
    assert!(latest.take_turn(&plan(MAX_GENERATIONS + 1, 1)).is_none());
}

#[test]
fn a_lack_of_resources_is_retried_a_few_times() {
    let mut latest = LatestCode::default();
    for _ in 0..MAX_SKIPPED_PLANS {
        assert!(!latest.update().has_ended);
        let turn = latest.take_turn(&plan(1, 1)).unwrap();
        latest.finish(turn, Err(BuildError::Host(PolicyError::host("no room"))));
    }
    assert!(latest.update().has_ended);
    latest.forget_attempts();
    assert!(latest.take_turn(&plan(1, 1)).is_some());
}

#[test]
fn a_restored_instance_drops_its_plan_and_takes_the_latest_code() {
    let mut policy = Policy::load(&artifact("restored", None));
    compile(&mut policy, &plan(1, 4));
    assert_eq!(policy.digit(), 4);
    let snapshot = policy.0.snapshot().unwrap();
    compile(&mut policy, &plan(2, 5));
    policy.0.restore(&snapshot).unwrap();
    assert_ne!(policy.0.snapshot().unwrap(), snapshot);
    assert_eq!(policy.digit(), 5);
}

#[test]
fn a_trap_or_a_bad_reply_kills_the_instance() {
    let artifact = artifact("corrupted", None);
    for (reply, cause) in [
        (u64::MAX, "unreachable"),
        (reply(THREW, OFFERED_PLAN, 4), "no known status"),
        (reply(DUE, OFFERED_PLAN, 4), "no known status"),
        (reply(PLAN, OFFERED_PLAN, 3), "out of bounds"),
        (
            reply(PLAN, OFFERED_PLAN, PLAN_MAX_BYTES + 1),
            "out of bounds",
        ),
        (reply(PLAN, 1 << 30, 4), "out of bounds"),
    ] {
        let mut policy = Policy::load(&artifact);
        let message = policy.call_and_reply(reply).result.unwrap_err().message;
        assert!(message.starts_with("the engine crashed"), "{message}");
        assert!(message.contains(cause) && policy.0.is_dead(), "{message}");
    }
}
