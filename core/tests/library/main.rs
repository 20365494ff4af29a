//! The library, on clocks that the tests move and a store that fails when they tell it to.

mod agents;
mod approvals;
mod faults;
#[expect(dead_code, reason = "the host's tests use the rest")]
#[path = "../host/game.rs"]
mod game;
mod leases;
mod server;
mod store;
mod typed;
