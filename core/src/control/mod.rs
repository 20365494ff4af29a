//! What an agent or an owner may ask of a role, whether that has a seat in a match or waits in the lobby.
//!
//! Matches and the lobby both build on this, and it knows neither.

pub mod briefing;
pub mod calls;
pub mod chat;
pub mod deploy;
pub mod events;
pub mod game_events;
pub mod inbox;
pub mod intents;
pub mod mail;
pub mod policy;
pub mod principal;
pub mod settings;
