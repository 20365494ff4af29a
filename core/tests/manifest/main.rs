//! Manifests, through the public API.

mod compose;
mod defaults;
mod faults;
mod fixture;
mod limits;
mod members;
mod queries;
mod signals;
mod skills;
mod turns;
