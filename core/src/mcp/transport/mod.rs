//! The two ways in: the endpoint's own listener, and a mount in a game's HTTP server.

pub mod connections;
pub mod listener;
pub mod mount;
