//! Two hosts on one store never seat a commander together, and free those of a host that has died.

use playerthree::host::{Controller, ErrorCode, Match};
use playerthree::library::{RecordKind, Score};

use crate::game::{RED, Recorder};
use crate::server::{LEASE, OWNER, POLL, Server, lose, pass, stored};
use crate::store::Database;

/// Two hosts that know of each other and of one commander.
fn two_hosts(database: &Database) -> (Server, Server, String) {
    let mut first = Server::on(database);
    let id = first.create_commander();
    let mut second = Server::on(database);
    pass(POLL, &mut [&mut first, &mut second]);
    (first, second, id)
}

/// Seats the commander on `first`, and lets `second` hear of it.
fn seat_on_first(first: &mut Server, second: &mut Server, id: &str) -> Match<Recorder> {
    let played = first.seat(id).unwrap();
    first.flush();
    pass(POLL, &mut [first, second]);
    played
}

fn red_controller(played: &mut Match<Recorder>) -> Controller {
    played.poll();
    played.status(RED).unwrap().row.controller
}

#[test]
fn a_commander_seated_elsewhere_is_busy_until_its_match_ends() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let mut played = seat_on_first(&mut first, &mut second, &id);
    pass(3 * LEASE, &mut [&mut first, &mut second]);
    assert_eq!(second.status(&id).seated.unwrap().match_id, played.id());
    assert_eq!(second.seat(&id).err(), Some(ErrorCode::Busy));
    assert_eq!(
        stored(second.commanders().delete(OWNER, &id)),
        Err(ErrorCode::Busy)
    );

    lose(&mut played);
    first.flush();
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.status(&id).record.losses, 1);
    assert!(second.seat(&id).is_ok());
}

#[test]
fn the_seating_of_a_dead_host_is_interrupted_after_its_lease() {
    let database = Database::default();
    let (mut first, mut second, id) = two_hosts(&database);
    let played = seat_on_first(&mut first, &mut second, &id);
    first.store.faults().is_down = true;

    pass(LEASE / 2, &mut [&mut second]);
    assert_eq!(second.seat(&id).err(), Some(ErrorCode::Busy));
    pass(LEASE, &mut [&mut second]);
    let receipt = second.observe_lobby(&id).unwrap().previous_match.unwrap();
    assert_eq!(receipt.match_id, played.id());
    assert_eq!(receipt.disposition, "interrupted");
    assert_eq!(second.status(&id).record, Score::default());
    assert_eq!(database.records(RecordKind::Host).len(), 1);
    assert!(second.seat(&id).is_ok());
}

#[test]
fn a_host_that_closes_frees_its_commanders_at_once() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let _played = seat_on_first(&mut first, &mut second, &id);
    stored(first.library.close()).unwrap();
    pass(POLL, &mut [&mut second]);
    assert!(second.seat(&id).is_ok());
}

#[test]
fn of_two_hosts_that_seat_together_the_slower_gives_the_seat_to_its_bot() {
    let (first, second, id) = two_hosts(&Database::default());
    let mut won = first.seat(&id).unwrap();
    first.flush();
    let mut lost = second.seat(&id).unwrap();
    second.flush();
    assert_eq!(red_controller(&mut won), Controller::Agent);
    assert_eq!(red_controller(&mut lost), Controller::Bot);
    assert!(second.failures()[0].contains("has lost its seat"));

    lose(&mut lost);
    second.flush();
    assert_eq!(second.status(&id).record.losses, 0);
    assert_eq!(second.status(&id).seated.unwrap().match_id, won.id());
}

#[test]
fn an_outage_of_the_database_ends_no_lease() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let _played = seat_on_first(&mut first, &mut second, &id);
    first.store.faults().is_down = true;
    second.store.faults().is_down = true;
    pass(3 * LEASE, &mut [&mut first, &mut second]);
    second.store.faults().is_down = false;
    pass(LEASE / 2, &mut [&mut first, &mut second]);
    assert_eq!(second.seat(&id).err(), Some(ErrorCode::Busy));
}

#[test]
fn the_wall_clock_ends_no_lease() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let _played = seat_on_first(&mut first, &mut second, &id);
    second.set_wall_clock_ahead(100 * LEASE);
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.seat(&id).err(), Some(ErrorCode::Busy));
}

#[test]
fn a_host_that_was_taken_for_dead_claims_its_seats_again() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let played = seat_on_first(&mut first, &mut second, &id);
    pass(2 * LEASE, &mut [&mut second]);
    assert_eq!(second.status(&id).seated, None);

    pass(POLL, &mut [&mut first]);
    first.flush();
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.status(&id).seated.unwrap().match_id, played.id());
}

#[test]
fn a_host_that_is_cut_off_for_a_lease_trusts_no_token() {
    let (first, mut second, id) = two_hosts(&Database::default());
    let old_token = second.token(&id);
    second.store.faults().is_down = true;
    stored(first.commanders().rotate(OWNER, &id)).unwrap();
    pass(LEASE / 2, &mut [&mut second]);
    assert_eq!(second.library.authenticate(&old_token).unwrap().id, id);
    pass(LEASE, &mut [&mut second]);
    assert_eq!(second.library.authenticate(&old_token), None);
    assert_eq!(second.observe_lobby(&id).err(), Some(ErrorCode::Internal));

    second.store.faults().is_down = false;
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.library.authenticate(&old_token), None);
    assert!(second.observe_lobby(&id).is_ok());
}
