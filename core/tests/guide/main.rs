//! What agents are served, through the public API.

mod briefing;
mod games;
mod observation;
mod skills;
mod small;
mod tools;
mod topics;
mod turns;
mod types;
