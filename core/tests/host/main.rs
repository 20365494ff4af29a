//! The match host, played with a game that records what it is asked.

mod deploys;
mod game;
mod guard;
mod lifecycle;
mod pipeline;
mod restarts;
mod rounds;
mod series;
mod turns;
mod typed;
