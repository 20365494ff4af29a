//! Whatever the store does, nothing that was acknowledged is lost and nothing is counted twice.

use playerthree::host::{Assignment, Controller, ErrorCode, PolicyChoice};
use playerthree::library::{HistoryQuery, RecordKind};

use crate::game::{RED, rounds};
use crate::server::{OWNER, POLICY, POLL, Server, lose, pass, stored};
use crate::store::CommitFault::{Conflict, Failed, Unanswered};
use crate::store::Database;

fn with_commander() -> (Database, Server, String) {
    let database = Database::default();
    let server = Server::on(&database);
    let id = server.create_commander();
    (database, server, id)
}

#[test]
fn a_store_that_does_not_open_fails_every_command() {
    let store = Database::default().connect();
    store.faults().is_down = true;
    let server = Server::opening(store);
    let library = &server.library;
    let errors = [
        library.ready().wait().err(),
        library.commanders().owners().err(),
        library.pool().entries().err(),
        library
            .history()
            .page(HistoryQuery::default())
            .unwrap()
            .wait()
            .err(),
    ];
    assert_eq!(
        errors.map(|error| error.unwrap().code),
        [ErrorCode::StoreFailed; 4]
    );
    assert_eq!(server.failures(), ["the database is down"]);
}

#[test]
fn a_failed_commit_changes_nothing_and_is_traced_once() {
    let (_, mut server, id) = with_commander();
    let token = server.token(&id);
    server
        .store
        .plan_commits(RecordKind::Owner, &[Failed, Failed]);
    for _ in 0..2 {
        let rotated = stored(server.commanders().rotate(OWNER, &id));
        assert_eq!(rotated, Err(ErrorCode::StoreFailed));
    }
    pass(POLL, &mut [&mut server]);
    assert_eq!(server.token(&id), token);
    assert_eq!(server.failures(), ["the disk is full"]);
}

#[test]
fn a_conflict_is_tried_again_and_uses_one_version_number() {
    let (database, mut server, id) = with_commander();
    server.store.plan_commits(RecordKind::Owner, &[Conflict; 3]);
    assert_eq!(server.deploy(&id, POLICY), Ok(1));
    assert_eq!(server.store.unused_faults(), 0);
    assert_eq!(database.records(RecordKind::Artifact).len(), 1);
    assert!(server.failures().is_empty());
}

#[test]
fn an_unanswered_rotation_revokes_the_old_token_at_the_next_poll() {
    let (_, mut server, id) = with_commander();
    let old_token = server.token(&id);
    server.store.plan_commits(RecordKind::Owner, &[Unanswered]);
    let rotated = stored(server.commanders().rotate(OWNER, &id));
    assert_eq!(rotated, Err(ErrorCode::StoreFailed));
    pass(POLL, &mut [&mut server]);
    assert_eq!(server.library.authenticate(&old_token), None);
}

#[test]
fn a_failed_read_fails_only_the_call_that_needed_it() {
    let (_, mut server, id) = with_commander();
    server.deploy(&id, POLICY).unwrap();
    let read_source = || stored(server.commanders().source(OWNER, &id, 1));
    server.store.faults().unreadable = Some(RecordKind::Artifact);
    assert_eq!(read_source(), Err(ErrorCode::StoreFailed));
    assert_eq!(server.status(&id).policy.active_by_role["captain"], 1);
    server.store.faults().unreadable = None;
    assert_eq!(read_source().unwrap().code, POLICY);
}

#[test]
fn a_result_and_its_match_outlast_an_outage() {
    let (database, mut server, id) = with_commander();
    let mut played = server.seat(&id).unwrap();
    server.store.faults().is_down = true;
    lose(&mut played);
    played.dispose();
    assert_eq!(stored(server.library.flush()), Err(ErrorCode::StoreFailed));
    assert!(server.library.is_writing());

    server.store.faults().is_down = false;
    pass(POLL, &mut [&mut server]);
    assert!(!server.library.is_writing());
    let restarted = Server::on(&database);
    assert_eq!(restarted.status(&id).record.losses, 1);
    assert_eq!(restarted.library.history().list().unwrap().len(), 1);
}

#[test]
fn closing_fails_if_a_write_would_be_lost() {
    let (_, server, id) = with_commander();
    let mut played = server.seat(&id).unwrap();
    server.store.faults().is_down = true;
    lose(&mut played);
    assert_eq!(stored(server.library.close()), Err(ErrorCode::StoreFailed));
    assert!(
        server
            .failures()
            .iter()
            .any(|cause| cause.contains("writes are lost"))
    );
}

#[test]
fn each_match_is_counted_and_listed_once_after_any_two_faults() {
    let (database, mut server, id) = with_commander();
    let mut matches = 0;
    for first in [Failed, Conflict, Unanswered] {
        for second in [Failed, Conflict, Unanswered] {
            let mut played = server.seat(&id).unwrap();
            server.flush();
            server
                .store
                .plan_commits(RecordKind::Owner, &[first, second]);
            server
                .store
                .plan_commits(RecordKind::Match, &[first, second]);
            lose(&mut played);
            played.dispose();
            pass(3 * POLL, &mut [&mut server]);
            assert!(!server.library.is_writing(), "{first:?}, {second:?}");
            server.store.plan_commits(RecordKind::Owner, &[]);
            matches += 1;
            assert_eq!(
                server.status(&id).record.losses,
                matches,
                "{first:?}, {second:?}"
            );
        }
    }
    let restarted = Server::on(&database);
    let query = HistoryQuery {
        commander: Some(id),
        ..HistoryQuery::default()
    };
    let page = stored(restarted.library.history().page(query).unwrap()).unwrap();
    assert_eq!(page.matches.len() as u64, matches);
    assert_eq!(database.records(RecordKind::Replay).len() as u64, matches);
}

#[test]
fn an_unanswered_count_on_a_pool_entry_is_not_repeated() {
    let (_, mut server, id) = with_commander();
    server.deploy(&id, POLICY).unwrap();
    let entry = server.publish(&id);
    server
        .store
        .plan_commits(RecordKind::Publisher, &[Unanswered, Unanswered]);

    let assignment = Assignment {
        seat: RED,
        owner: "owner-two".into(),
        kind: Controller::Policy,
        owner_control: false,
        commander: None,
        policy: Some(PolicyChoice::Pool(entry)),
    };
    let mut played = server.duel(assignment).unwrap();
    rounds(&mut played, 2);
    lose(&mut played);
    pass(3 * POLL, &mut [&mut server]);

    assert_eq!(server.store.unused_faults(), 0);
    assert!(!server.library.is_writing());
    let listed = server.library.pool().list(None).unwrap();
    assert_eq!(listed[0].drafts, 1);
    assert_eq!(listed[0].record.losses, 1);
}

#[test]
fn every_acknowledged_deploy_survives_seeded_faults() {
    let (database, mut server, id) = with_commander();
    let mut random: u32 = 7;
    let mut acknowledged = Vec::new();
    // No more than the ten versions that a role keeps.
    for number in 0..10 {
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let faults: &[_] =
            [&[][..], &[Conflict], &[Failed], &[Unanswered]][(random >> 30) as usize];
        server.store.plan_commits(RecordKind::Artifact, faults);
        let code = format!("{POLICY} // {number}");
        if let Ok(version) = server.deploy(&id, &code) {
            acknowledged.push((version, code));
        }
    }
    assert!(
        (1..10).contains(&acknowledged.len()),
        "the seed gives both results"
    );
    let restarted = Server::on(&database);
    for (version, code) in acknowledged {
        let source = stored(restarted.commanders().source(OWNER, &id, version));
        assert_eq!(source.unwrap().code, code);
    }
}
