//! Manifests, through the public API.

mod compose;
mod faults;
mod fixture;
mod limits;
mod members;
mod queries;
mod signals;
mod skills;
