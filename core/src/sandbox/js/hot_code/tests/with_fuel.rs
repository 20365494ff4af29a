//! An instance's code follows from its own plans alone.

use std::sync::Arc;

use super::super::plan::MAX_GENERATIONS;
use super::{Policy, WORK, artifact, plan, refused_plan};
use crate::sandbox::protocol::{DUE, PLAN};

const FUEL: Option<u64> = Some(1_000);

#[test]
fn code_arrives_when_it_is_due_and_only_for_its_instance() {
    let artifact = artifact("due", FUEL);
    let [mut first, mut second] = [(); 2].map(|()| Policy::load(&artifact));
    first.ask(PLAN, &plan(1, 4));
    second.ask(DUE, &plan(1, 5));
    assert_eq!([first.digit(), second.digit()], [0, 5]);
    first.ask(DUE, &plan(1, 4));
    assert_eq!([first.digit(), second.digit()], [4, 5]);
    assert_eq!(Policy::load(&artifact).digit(), 0);
}

#[test]
fn a_call_counts_as_work_and_does_not_pay_for_compiling() {
    let mut policy = Policy::load(&artifact("counted", FUEL));
    let fuel = policy.call().fuel.unwrap();
    assert_eq!(policy.ask(DUE, &plan(1, 4)).fuel, Some(fuel));
    assert_eq!(policy.read(WORK), 2 * (fuel / 3));
    policy.write(WORK, &(u64::MAX - 1).to_le_bytes());
    policy.call_and_reply(0);
    assert_eq!(policy.read(WORK), u64::MAX);
}

#[test]
fn equal_plans_share_their_code() {
    let mut policy = Policy::load(&artifact("equal", FUEL));
    policy.ask(DUE, &plan(1, 4));
    let code = Arc::downgrade(&policy.source().by_plan().entry(plan(1, 4)));
    drop(policy);
    let source = Policy::load(&artifact("equal", FUEL)).source();
    let found = source.by_plan().entry(plan(1, 4));
    assert!(Arc::ptr_eq(&found, &code.upgrade().unwrap()));
}

#[test]
fn awaited_code_outlives_a_rollback() {
    let mut policy = Policy::load(&artifact("awaited", FUEL));
    policy.ask(PLAN, &plan(1, 4));
    let code = Arc::downgrade(&policy.source().by_plan().entry(plan(1, 4)));
    let snapshot = policy.0.snapshot().unwrap();
    policy.0.restore(&snapshot).unwrap();
    assert!(!policy.source().by_plan().is_empty());
    assert!(code.upgrade().is_some());
}

#[test]
fn a_refusal_stops_compiling_only_when_the_code_is_due() {
    let mut policy = Policy::load(&artifact("refused", FUEL));
    policy.ask(DUE, &plan(1, 4));
    policy.ask(PLAN, &refused_plan(2));
    assert!(!policy.has_stopped());
    policy.ask(DUE, &refused_plan(2));
    assert!(policy.has_stopped());
    assert_eq!(policy.digit(), 4);
}

#[test]
fn generations_must_rise_and_have_an_end() {
    let artifact = artifact("generations", FUEL);
    for generation in [MAX_GENERATIONS, MAX_GENERATIONS + 1] {
        let mut policy = Policy::load(&artifact);
        policy.ask(DUE, &plan(MAX_GENERATIONS, 4));
        policy.ask(DUE, &plan(generation, 5));
        assert!(policy.has_stopped());
        assert_eq!(policy.digit(), 4);
    }
}

#[test]
fn a_restore_links_the_saved_plan_and_changes_no_state() {
    let mut policy = Policy::load(&artifact("restored", FUEL));
    policy.ask(DUE, &plan(1, 4));
    let snapshot = policy.0.snapshot().unwrap();
    let fuel = policy.call().fuel;
    policy.ask(DUE, &plan(2, 5));
    policy.0.restore(&snapshot).unwrap();
    assert_eq!(policy.0.snapshot().unwrap(), snapshot);
    assert_eq!(policy.call().fuel, fuel);
    assert_eq!(policy.digit(), 4);
}
