//! A turn-based game that implements only what it must, through the typed calls.

use std::sync::Arc;

use playerthree::data::{Value, Writer};
use playerthree::host::*;
use playerthree::limits::Runtime;
use playerthree::manifest::Manifest;
use serde_json::json;

const FIRST: Seat = Seat { team: 0, role: 0 };
const SECOND: Seat = Seat { team: 1, role: 0 };
const COUNTS_UP: &str = "let n = 0; const think = () => [{ kind: 'bid', amount: ++n }];";

/// Both bid at once, three times, and the higher total wins.
#[derive(Clone, Debug, Default, PartialEq)]
struct Auction {
    tick: u64,
    bids: [Option<u32>; 2],
    totals: [u32; 2],
}

impl Game for Auction {
    fn tick(&mut self) -> GameResult<u64> {
        Ok(self.tick)
    }

    fn to_move(&mut self) -> GameResult<Vec<Seat>> {
        let seats = [FIRST, SECOND].into_iter();
        Ok(seats
            .filter(|seat| self.bids[seat.team].is_none())
            .collect())
    }

    fn step(&mut self) -> GameResult {
        self.tick += 1;
        for (total, bid) in self.totals.iter_mut().zip(&mut self.bids) {
            *total += bid
                .take()
                .expect("the host steps only when nobody is to move");
        }
        Ok(())
    }

    fn outcome(&mut self, team: usize) -> GameResult<Outcome> {
        Ok(match self.totals[team].cmp(&self.totals[1 - team]) {
            _ if self.tick < 3 => Outcome::Running,
            std::cmp::Ordering::Less => Outcome::Loss,
            std::cmp::Ordering::Equal => Outcome::Draw,
            std::cmp::Ordering::Greater => Outcome::Win,
        })
    }

    fn observe(&mut self, seat: Seat, _: u64, _: &[usize], out: &mut Writer) -> GameResult {
        out.json(self.totals[seat.team].to_string());
        Ok(())
    }

    fn apply(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        _: IntentContext<'_>,
    ) -> GameResult<Applied> {
        let amount = intent.get("amount").and_then(Value::as_f64).unwrap();
        self.bids[seat.team] = Some(amount as u32);
        Ok(Applied::Accepted)
    }
}

fn auction_host() -> Host {
    let amount = json!({"t": "int", "min": 0, "max": 99});
    let manifest = Manifest::from_json(json!({
        "id": "auction",
        "teams": {"t": "enum", "values": ["first", "second"]},
        "intents": {"bid": {"params": {"amount": amount}}},
        "observation": amount,
        "control": {"turns": {"secondsPerMove": 10}, "policy": {}},
    }));
    let host = Host::new(Arc::new(manifest.unwrap()), HostConfig::default()).unwrap();
    host.set_time(0.0).unwrap();
    host
}

/// The first seat has a policy.
fn auction(host: &Host, second: Controller) -> Match<Auction> {
    let config = MatchConfig {
        controllers: vec![(FIRST, Controller::Policy), (SECOND, second)],
        ..MatchConfig::default()
    };
    let mut played = host
        .create_match(&config, |_| Ok(Auction::default()))
        .unwrap();
    deploy(&mut played, FIRST, COUNTS_UP);
    played
}

fn deploy(played: &mut Match<Auction>, seat: Seat, code: &str) {
    let source = PolicySource::new(played.manifest(), Runtime::Js, code.as_bytes(), &[]);
    played.deploy(seat, source.unwrap()).unwrap();
}

#[test]
fn a_human_who_never_moves_loses_when_the_clock_runs_out() {
    let host = auction_host();
    let mut played = auction(&host, Controller::Human);
    played.step().unwrap();
    assert_eq!(played.game().bids, [Some(1), None]);
    assert!(played.waits_for(SECOND).unwrap() && !played.can_tick());
    assert_eq!(played.next_deadline(), Some(10_000.0));

    host.set_time(10_000.0).unwrap();
    played.step().unwrap();
    assert_eq!(played.outcome(0).unwrap(), Outcome::Win);
    assert_eq!(played.outcome(1).unwrap(), Outcome::Loss);
}

#[test]
fn a_save_that_is_opened_on_another_thread_plays_on_from_the_middle_of_a_tick() {
    let mut played = auction(&auction_host(), Controller::Agent);
    played.step().unwrap();
    let (save, game) = (played.save().unwrap(), played.game().clone());

    let opened = std::thread::spawn(move || auction_host().open_save(&save));
    let mut resumed = opened.join().unwrap().unwrap().resume(game).unwrap();
    assert!(resumed.waits_for(SECOND).unwrap());
    deploy(
        &mut resumed,
        SECOND,
        "const think = () => [{ kind: 'bid', amount: 1 }];",
    );
    while resumed.can_tick() {
        resumed.step().unwrap();
    }
    assert!(resumed.is_over());
    assert_eq!(resumed.game().totals, [1 + 2 + 3, 3]);
}
