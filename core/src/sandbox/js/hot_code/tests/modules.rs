//! Which modules the host compiles.

use std::sync::LazyLock;

use super::super::module::{BuildError, HotModule};
use super::super::quota::Quota;
use super::{engine, plan_of};
use crate::process::OwnerId;

const RUN: &str = r#"(func (export "run") (param i32 i32) (result i64) (i64.const 1))"#;
const MEMORY: &str = r#"(import "engine" "memory" (memory 1))"#;

fn refusal(fields: &str) -> Option<String> {
    match HotModule::build(
        engine(false),
        &plan_of(1, &format!("(module {fields})")),
        OwnerId::default(),
    ) {
        Ok(_) => None,
        Err(BuildError::Refused(reason)) => Some(reason.message),
        Err(BuildError::Host(error)) => panic!("{fields}: {error}"),
    }
}

#[track_caller]
fn assert_refused(fields: &str, words: &str) {
    let reason = refusal(&format!("{fields} {RUN}"));
    let has_words = reason.as_ref().is_some_and(|reason| reason.contains(words));
    assert!(has_words, "{fields}: {reason:?}");
}

#[test]
fn a_module_may_use_vectors_tail_calls_and_branch_hints() {
    let function = r#"(func $f
        (i32.const 0) (@metadata.code.branch_hint "\00") (if (then (return_call $f)))
        (v128.store (i32.const 0) (v128.load (i32.const 16))))"#;
    assert_eq!(refusal(&format!("{MEMORY} {function} {RUN}")), None);
}

#[test]
fn a_module_has_no_state_and_no_start() {
    for fields in [
        "(memory 1)",
        "(table 1 funcref)",
        "(global i32 (i32.const 0))",
        r#"(data "x")"#,
        "(elem func 0)",
        "(func) (start 0)",
        r#"(@custom "other" "x")"#,
    ] {
        assert_refused(fields, "more than types, functions and exports");
    }
}

#[test]
fn a_module_has_no_instruction_that_needs_rewriting() {
    for instruction in [
        "(memory.copy (i32.const 0) (i32.const 0) (i32.const 1))",
        "(memory.fill (i32.const 0) (i32.const 0) (i32.const 1))",
        "(drop (memory.grow (i32.const 1)))",
        "(drop (ref.func 1))",
    ] {
        assert_refused(&format!("{MEMORY} (func {instruction})"), "it uses");
    }
}

#[test]
fn a_module_imports_only_what_the_engine_exports() {
    for import in [
        r#""env" "log_line" (func (param i32 i32))"#,
        r#""engine" "__indirect_function_table" (table 1 funcref)"#,
        r#""engine" "playerthree:Global-0" (global (mut i32))"#,
    ] {
        assert_refused(&format!("(import {import})"), "may not import");
    }
    for import in [
        r#""absent" (func)"#,
        r#""identity" (func)"#,
        r#""memory" (func)"#,
        r#""memory" (memory 41)"#,
        r#""memory" (memory 1 100)"#,
        r#""__stack_pointer" (global i32)"#,
        r#""__stack_pointer" (global (mut i64))"#,
    ] {
        assert_refused(&format!(r#"(import "engine" {import})"#), "no such");
    }
    assert_refused(&MEMORY.repeat(2), "twice");
}

#[test]
fn a_module_must_be_valid_cheap_to_compile_and_have_its_entry_point() {
    assert_refused("(func (result i32))", "type mismatch");
    assert_refused(
        &format!("(func (local {}))", "i32 ".repeat(10_001)),
        "too costly",
    );
    let reason = refusal(r#"(func (export "run"))"#).unwrap();
    assert!(reason.contains("does not export run"), "{reason}");
}

#[test]
fn the_quota_bounds_modules_and_bytes_until_they_are_freed() {
    static QUOTA: LazyLock<Quota> = LazyLock::new(|| Quota::new(2, 100));
    let claim = |owner: &str, bytes| QUOTA.claim(OwnerId::of(owner), bytes);
    let first = claim("ada", 60).unwrap();
    assert!(claim("bob", 41).is_err());
    let _second = claim("bob", 1).unwrap();
    assert!(claim("eve", 1).is_err());
    drop(first);
    assert!(claim("eve", 99).is_ok());
}

#[test]
fn one_owner_leaves_room_for_others() {
    static QUOTA: LazyLock<Quota> = LazyLock::new(|| Quota::new(1000, 100));
    let claim = |owner: &str| QUOTA.claim(OwnerId::of(owner), 10).ok();
    let greedy: Vec<_> = (0..10).filter_map(|_| claim("ada")).collect();
    assert_eq!(greedy.len(), 5);
    assert!(claim("bob").is_some());
}
