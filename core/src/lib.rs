//! PlayerThree lets a game hand a seat to a player's AI.

pub mod limits;
pub mod manifest;
pub mod schema;
