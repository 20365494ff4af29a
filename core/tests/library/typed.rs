//! A Rust game can use the whole library without JSON, and gets the checks that commands have.

use std::time::Duration;

use playerthree::host::*;
use playerthree::library::*;
use playerthree::wire::encode;
use serde_json::json;

use crate::game::{RED, RED_SCOUT, rounds, untape};
use crate::server::{OWNER, POLICY, Server, identity, lose, stored, version_of};
use crate::store::Database;

fn with_commander() -> (Server, String) {
    let server = Server::on(&Database::default());
    let id = server.create_commander();
    (server, id)
}

#[test]
fn an_owner_deploys_rolls_back_and_practises() {
    let (mut server, id) = with_commander();
    server.deploy(&id, POLICY).unwrap();
    assert_eq!(server.deploy(&id, POLICY), Ok(2));
    assert_eq!(
        server
            .finish(server.captain(&id).rollback(1))
            .map(version_of),
        Ok(1)
    );

    let request = PracticeRequest {
        seed: Some(PracticeSeed::new(5).unwrap()),
        ..PracticeRequest::new(2, 4)
    };
    let practised = server
        .finish(server.captain(&id).practice(request))
        .unwrap();
    assert!(matches!(practised.end, PracticeEnd::Played(_)));
    let last = server.status(&id).last_practice.unwrap().read().unwrap();
    assert_eq!((last.version, last.seed, last.ticks), (1, 5, 4));
    assert_eq!([last.opponent, last.allies], ["hard", "hard"]);

    let status = server
        .finish(server.captain(&id).policy_status())
        .unwrap()
        .unwrap();
    assert_eq!(status.stats.unwrap().calls, practised.policy.calls);
}

#[test]
fn a_reservation_and_a_message_reach_the_agent() {
    let (mut server, id) = with_commander();
    let start = LobbyStart {
        kind: StartsWhen::Ready,
        at: None,
    };
    let reservation = Reservation::new(server.host.manifest(), RED.team, None, start).unwrap();
    server.captain(&id).reserve(Some(reservation)).unwrap();
    server.call(&id, SeatCall::Ready).unwrap();
    assert_eq!(server.observe_lobby(&id).unwrap().seat.unwrap().seat(), RED);
    assert!(server.status(&id).reservations[0].ready);

    let text = OwnerText::new(server.host.manifest(), "go", None).unwrap();
    assert!(
        server
            .commanders()
            .tell(OWNER, &["nobody".into()], &text)
            .is_err()
    );
    server.commanders().tell(OWNER, &[id], &text).unwrap();
    let chat = server.commanders().chat(OWNER).unwrap();
    assert!(matches!(&chat[..], [ChatEntry::Owner(said)] if said.content.text() == "go"));
}

#[test]
fn a_disabled_entry_is_listed_only_for_the_operator() {
    let (mut server, id) = with_commander();
    server.deploy(&id, POLICY).unwrap();
    let entry = server.publish(&id);
    let pool = server.library.pool();
    assert_eq!(stored(pool.draft(RED.role)).unwrap().unwrap().drafts, 1);
    stored(pool.set_disabled(&entry, true)).unwrap();
    assert_eq!(pool.list(None), Ok(Vec::new()));
    assert_eq!(
        pool.entries().unwrap()[0].publisher,
        PoolPublisher::Commander {
            owner: OWNER.into()
        }
    );
}

#[test]
fn a_stored_summary_reads_back_with_every_member() {
    let (server, id) = with_commander();
    let mut played = server.seat(&id).unwrap();
    let match_id = played.id().to_owned();
    rounds(&mut played, 1);
    lose(&mut played);
    played.dispose();
    server.flush();

    let history = server.library.history();
    let past = history.get(&match_id).unwrap().unwrap();
    let summary = past.summary.read().unwrap();
    assert_eq!(summary.outcomes["red"], Outcome::Loss);
    assert_eq!(summary.seats[0].owner.as_deref(), Some(OWNER));
    assert_eq!(untape(&encode(&summary)), untape(&encode(&past.summary)));
    assert!(stored(history.replay(&match_id)).unwrap().is_some());
    assert_eq!(stored(history.delete(&match_id)), Ok(true));
    assert!(stored(history.find(&match_id)).unwrap().is_none());
}

#[test]
fn names_and_positions_that_the_manifest_lacks_are_invalid() {
    let (mut server, id) = with_commander();
    let commanders = server.commanders();
    let patch = SettingsPatch {
        bot_level: Some(3),
        ..SettingsPatch::default()
    };
    let start = LobbyStart {
        kind: StartsWhen::Host,
        at: None,
    };
    let errors = [
        commanders.ensure("../../owner").wait().err(),
        commanders.create(OWNER, identity(&[])).wait().err(),
        commanders.create(OWNER, identity(&["pilot"])).wait().err(),
        commanders
            .rename(OWNER, &id, identity(&["scout", "scout"]))
            .wait()
            .err(),
        commanders.update(OWNER, &id, patch).wait().err(),
        commanders.role(OWNER, &id, RED_SCOUT.role).err(),
        server.library.pool().list(Some(2)).err(),
        server.library.pool().draft(2).wait().err(),
        Reservation::new(server.host.manifest(), 3, None, start).err(),
    ];
    assert_eq!(
        errors.map(|error| error.map(|error| error.code)),
        [Some(ErrorCode::Invalid); 9]
    );

    server.deploy(&id, POLICY).unwrap();
    let with_unknown_allies = PracticeRequest {
        allies: Some(3),
        ..PracticeRequest::new(0, 4)
    };
    for request in [PracticeRequest::new(3, 4), with_unknown_allies] {
        assert_eq!(
            server.finish(server.captain(&id).practice(request)).err(),
            Some(ErrorCode::Invalid)
        );
    }
}

#[test]
fn a_call_that_times_out_before_the_lobby_reads_it_is_dropped() {
    let (mut server, id) = with_commander();
    let pending = server.captain(&id).deploy(server.source(POLICY)).unwrap();
    let waited = server.library.wait_for(pending, Duration::ZERO, || ());
    assert_eq!(waited.unwrap_err().code, ErrorCode::Busy);
    assert_eq!(server.deploy(&id, POLICY), Ok(1));
}

/// An identity that has been through no check, as a server gets it from a player's JSON.
fn deserialised(name: &str, metadata: serde_json::Value) -> CommanderIdentity {
    let mut json = serde_json::to_value(identity(&["captain"])).unwrap();
    json["name"] = name.into();
    json["metadata"] = metadata;
    serde_json::from_value(json).unwrap()
}

#[test]
fn deserialised_labels_are_checked_before_they_are_stored() {
    let (server, id) = with_commander();
    let commanders = server.commanders();
    for text in ["", " \n", &"a".repeat(81)] {
        for bad in [
            deserialised(text, json!(null)),
            deserialised("Bo", json!({"model": text})),
            deserialised("Bo", json!({"provider": text})),
            deserialised("Bo", json!({"scaffoldVersion": text})),
        ] {
            let created = stored(commanders.create(OWNER, bad.clone()));
            assert_eq!(created.err(), Some(ErrorCode::Invalid));
            let renamed = stored(commanders.rename(OWNER, &id, bad));
            assert_eq!(renamed.err(), Some(ErrorCode::Invalid));
        }
    }
    assert_eq!(server.commanders().ids(OWNER).unwrap().len(), 1);
    assert_eq!(server.status(&id).identity.name.as_str(), "Ada");

    stored(commanders.rename(OWNER, &id, deserialised(" Bo ", json!(null)))).unwrap();
    assert_eq!(server.status(&id).identity.name.as_str(), "Bo");
}
