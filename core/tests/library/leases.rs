//! Two hosts on one store never seat a commander together, and free those of a host that has died.

use playerthree::host::{ErrorCode, Match, Reply};
use playerthree::library::Kind;
use serde_json::{Value as Json, json};

use crate::game::{Recorder, tape, untape};
use crate::server::{LEASE, OWNER, POLL, Server, lose, pass};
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

fn red_controller(played: &mut Match<Recorder>) -> Json {
    played.poll();
    let seat = tape(json!({"team": "red", "role": "captain"}));
    let Ok(Reply::Now(status)) = played.command("status", Some(seat.root())) else {
        panic!("a seat's status comes at once");
    };
    untape(&status)["controller"].clone()
}

#[test]
fn a_commander_seated_elsewhere_is_busy_until_its_match_ends() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let mut played = seat_on_first(&mut first, &mut second, &id);
    pass(3 * LEASE, &mut [&mut first, &mut second]);
    assert_eq!(second.status(&id)["seated"]["match"], played.id());
    assert_eq!(second.seat(&id).err(), Some(ErrorCode::Busy));
    assert_eq!(
        second.try_run("commanders.delete", json!({"owner": OWNER, "id": id})),
        Err(ErrorCode::Busy)
    );

    lose(&mut played);
    first.flush();
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.status(&id)["record"]["losses"], 1);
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
    let receipt = &second.call(&id, "observe", json!({})).unwrap()["previousMatch"];
    assert_eq!(receipt["match"], played.id());
    assert_eq!(receipt["disposition"], "interrupted");
    assert_eq!(
        second.status(&id)["record"],
        json!({"wins": 0, "losses": 0, "draws": 0})
    );
    assert_eq!(database.records(Kind::Host).len(), 1);
    assert!(second.seat(&id).is_ok());
}

#[test]
fn a_host_that_closes_frees_its_commanders_at_once() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let _played = seat_on_first(&mut first, &mut second, &id);
    first.run("close", json!({}));
    pass(POLL, &mut [&mut second]);
    assert!(second.seat(&id).is_ok());
}

#[test]
fn of_two_hosts_that_seat_together_the_slower_gives_the_seat_to_its_bot() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let mut won = first.seat(&id).unwrap();
    first.flush();
    let mut lost = second.seat(&id).unwrap();
    second.flush();
    assert_eq!(red_controller(&mut won), "agent");
    assert_eq!(red_controller(&mut lost), "bot");
    assert!(second.failures()[0].contains("has lost its seat"));

    lose(&mut lost);
    second.flush();
    assert_eq!(second.status(&id)["record"]["losses"], 0);
    assert_eq!(second.status(&id)["seated"]["match"], won.id());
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
    assert_eq!(second.status(&id)["seated"], Json::Null);

    pass(POLL, &mut [&mut first]);
    first.flush();
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.status(&id)["seated"]["match"], played.id());
}

#[test]
fn a_host_that_is_cut_off_for_a_lease_trusts_no_token() {
    let (mut first, mut second, id) = two_hosts(&Database::default());
    let old_token = json!({"token": second.token(&id)});
    second.store.faults().is_down = true;
    first.run("commanders.rotate", json!({"owner": OWNER, "id": id}));
    pass(LEASE / 2, &mut [&mut second]);
    assert_eq!(second.run("authenticate", old_token.clone())["id"], id);
    pass(LEASE, &mut [&mut second]);
    assert_eq!(second.run("authenticate", old_token.clone()), Json::Null);
    assert_eq!(
        second.call(&id, "observe", json!({})),
        Err(ErrorCode::Internal)
    );

    second.store.faults().is_down = false;
    pass(POLL, &mut [&mut second]);
    assert_eq!(second.run("authenticate", old_token), Json::Null);
    assert!(second.call(&id, "observe", json!({})).is_ok());
}
