//! What agents are served, through the public API.

mod briefing;
mod games;
mod observation;
mod skills;
mod tools;
mod topics;
mod types;
