//! An agent's tools: their limits, the player's consent, pages and the debrief.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use playerthree::agents::ConsentAnswer::{Allow, Decline, NoChoice};
use playerthree::agents::ConsentRule::{Ask, Never, Require};
use playerthree::agents::{Agent, Gateway, OpenToolCall, ToolAnswer};
use playerthree::host::{Consent, ConsentingAgent, Event, Match};
use serde_json::{Value as Json, json};

use crate::game::{Recorder, tape, untape};
use crate::server::{OWNER, Server, identity, lose, stored};
use crate::store::Database;

struct Player {
    server: Server,
    gateway: Gateway,
    agent: Agent,
    id: String,
}

struct SentCall {
    _open: OpenToolCall,
    answer: Receiver<ToolAnswer>,
}

impl SentCall {
    /// The structured result or the error, or `None` while the call is open.
    fn result(&self) -> Option<Json> {
        let result = self.answer.try_recv().ok()?.finish();
        Some(match result.structured {
            Some(structured) => untape(&structured),
            None => serde_json::from_str(&result.text).unwrap(),
        })
    }
}

impl Player {
    fn with_roles(roles: &[&str]) -> Self {
        let server = Server::on(&Database::default());
        stored(server.commanders().ensure(OWNER)).unwrap();
        let id = stored(server.commanders().create(OWNER, identity(roles)))
            .unwrap()
            .id;
        let gateway = Gateway::new(&server.library).unwrap();
        let agent = gateway.authenticate(&server.token(&id)).unwrap();
        Self {
            server,
            gateway,
            agent,
            id,
        }
    }

    fn new() -> Self {
        Self::with_roles(&["captain"])
    }

    fn send(&self, tool: &str, args: Json) -> SentCall {
        let (sender, answer) = channel();
        let respond = Box::new(move |answer| _ = sender.send(answer));
        SentCall {
            _open: self.agent.call(tool, Some(tape(args)), respond),
            answer,
        }
    }

    /// For a call that must be answered without the game.
    #[track_caller]
    fn call_at_once(&self, tool: &str, args: Json) -> Json {
        self.send(tool, args).result().unwrap()
    }

    #[track_caller]
    fn observe(&self, played: &mut Match<Recorder>) -> Json {
        let call = self.send("game_observe", json!({}));
        played.poll();
        call.result().unwrap()
    }

    /// A match in which the commander observes a log of 50 long lines.
    fn seat_with_long_log(&self) -> Match<Recorder> {
        let mut played = self.server.seat(&self.id).unwrap();
        let observation = json!({"tick": 0, "team": 0, "log": vec!["x".repeat(1000); 50]});
        played
            .game()
            .written
            .insert("observe", observation.to_string());
        played
    }

    fn consents(&self) -> Vec<Consent> {
        let consent = |event| match event {
            Event::Consent(consent) => Some(consent),
            _ => None,
        };
        self.server
            .library
            .take_events()
            .into_iter()
            .filter_map(consent)
            .collect()
    }
}

#[test]
fn a_burst_of_twenty_calls_refills_at_ten_a_second() {
    let mut player = Player::new();
    let read_skill = |player: &Player| {
        player.call_at_once("game_skill", json!({"name": "kit", "path": "move.js"}))
    };
    for _ in 0..20 {
        assert_eq!(read_skill(&player)["name"], "kit");
    }
    assert_eq!(read_skill(&player)["error"], "rate_limited");
    player
        .server
        .set_wall_clock_ahead(Duration::from_millis(100));
    assert_eq!(read_skill(&player)["name"], "kit");
    assert_eq!(read_skill(&player)["error"], "rate_limited");
}

#[test]
fn four_calls_may_be_open_and_a_cancelled_one_makes_room() {
    let mut player = Player::new();
    let mut open: Vec<_> = (0..4)
        .map(|_| player.send("game_observe", json!({})))
        .collect();
    assert_eq!(
        player.call_at_once("game_observe", json!({}))["error"],
        "busy"
    );
    assert_eq!(
        player.send("game_wait", json!({"seconds": 1})).result(),
        None
    );

    open.pop();
    open.push(player.send("game_observe", json!({})));
    player.server.poll();
    for call in open {
        assert_eq!(call.result().unwrap()["phase"], "lobby");
    }
}

#[test]
fn each_role_may_have_two_waits_which_end_on_the_clock() {
    let mut player = Player::with_roles(&["captain", "scout"]);
    let wait_as = |role| player.send("game_wait", json!({"seconds": 5, "role": role}));
    let open = ["captain", "captain", "scout"].map(wait_as);
    assert_eq!(wait_as("captain").result().unwrap()["error"], "busy");

    player.server.poll();
    player
        .server
        .set_wall_clock_ahead(Duration::from_millis(4999));
    player.server.poll();
    assert!(open.iter().all(|wait| wait.result().is_none()));
    player.server.set_wall_clock_ahead(Duration::from_millis(1));
    player.server.poll();
    for wait in open {
        assert_eq!(wait.result().unwrap()["phase"], "lobby");
    }
}

#[test]
fn a_rotation_ends_open_calls_and_refuses_new_ones() {
    let player = Player::new();
    let wait = player.send("game_wait", json!({"seconds": 5}));
    stored(player.server.commanders().rotate(OWNER, &player.id)).unwrap();
    assert_eq!(wait.result().unwrap()["error"], "bad_token");
    assert_eq!(
        player.call_at_once("game_observe", json!({}))["error"],
        "bad_token"
    );
}

#[test]
fn a_refusal_stands_until_the_player_agrees_and_the_game_hears_each_change() {
    let player = Player::new();
    let agent = &player.agent;
    assert!(!agent.needs_consent("no_such_tool", Ask));
    assert!(agent.consent("game_observe", Decline, Ask).is_some());
    assert!(agent.consent("game_observe", NoChoice, Ask).is_some());
    assert!(agent.needs_consent("game_observe", Ask));
    assert!(!agent.needs_consent("game_observe", Never));
    assert!(agent.consent("game_observe", Allow, Ask).is_none());
    assert!(!agent.needs_consent("game_observe", Require));

    let consents = player.consents();
    assert_eq!(
        consents
            .iter()
            .map(|consent| consent.allowed)
            .collect::<Vec<_>>(),
        [false, true]
    );
    assert!(
        matches!(&consents[1].agent, Some(ConsentingAgent::Commander { id, .. }) if *id == player.id)
    );
}

#[test]
fn without_a_choice_consent_is_implied_unless_the_game_requires_it() {
    let player = Player::new();
    let refusal = |rule| Some(player.agent.consent("game_observe", NoChoice, rule)?.text);
    let required = Some(r#"{"error":"consent_required"}"#.to_owned());
    assert_eq!(
        [Require, Ask, Ask, Require].map(refusal),
        [required.clone(), None, None, required]
    );
    assert_eq!(player.consents().len(), 1);
}

#[test]
fn later_pages_need_no_poll_and_last_until_the_next_observation() {
    let player = Player::new();
    let mut played = player.seat_with_long_log();
    let first = player.observe(&mut played);
    assert_eq!(
        [&first["page"], &first["pages"], &first["next"]["page"]],
        [1, 3, 2]
    );
    let last = player.call_at_once("game_observe", json!({"page": 3}));
    assert_eq!(last["page"], 3);
    assert_eq!(last.get("next"), None);
    assert_eq!(
        player.call_at_once("game_observe", json!({"page": 4}))["error"],
        "invalid"
    );

    played.game().written.clear();
    assert_eq!(player.observe(&mut played).get("pages"), None);
    assert_eq!(
        player.call_at_once("game_observe", json!({"page": 2}))["error"],
        "invalid"
    );
}

#[test]
fn pages_are_dropped_after_five_minutes() {
    let mut player = Player::new();
    let mut played = player.seat_with_long_log();
    player.observe(&mut played);
    let mut second_page_after = |minutes: u64| {
        player
            .server
            .set_wall_clock_ahead(Duration::from_secs(60 * minutes));
        // The gateway clears old pages when it is asked for a token's holder.
        player
            .gateway
            .authenticate(&player.server.token(&player.id))
            .unwrap();
        player.call_at_once("game_observe", json!({"page": 2}))
    };
    assert_eq!(second_page_after(4)["page"], 2);
    assert_eq!(second_page_after(1)["error"], "invalid");
}

#[test]
fn a_wait_that_sees_the_end_gets_the_debrief() {
    let mut player = Player::new();
    let mut played = player.server.seat(&player.id).unwrap();
    // The first wait tells the agent of its seat, and so ends at once.
    let first = player.send("game_wait", json!({"seconds": 30}));
    played.poll();
    assert_eq!(first.result().unwrap().get("report"), None);

    let wait = player.send("game_wait", json!({"seconds": 30}));
    played.poll();
    lose(&mut played);
    player.server.poll();
    let result = wait.result().unwrap();
    assert_eq!(result["outcome"], "loss");
    assert_eq!(result["report"], 0);
}

#[test]
fn an_ending_between_calls_is_told_once_by_the_next_wait() {
    let mut player = Player::new();
    lose(&mut player.server.seat(&player.id).unwrap());
    let mut wait = || {
        let call = player.send("game_wait", json!({"seconds": 0}));
        player.server.poll();
        call.result().unwrap()
    };
    let told = wait();
    assert_eq!(told["outcome"], "loss");
    assert_eq!(told["report"], 0);
    assert_eq!(wait()["previousMatch"]["outcome"], "loss");
}
