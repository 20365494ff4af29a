//! The tools through which an LLM agent plays, apart from any transport.
//!
//! A [`Gateway`] turns a bearer token into an [`Agent`], on any thread and without the game. It checks
//! each call and its limits, and passes it to the seat or the lobby, which answer when the game polls.
//! An agent is told only closed codes, and nothing of its own input.

mod agent;
mod arguments;
mod gateway;
mod results;

pub use agent::{Agent, Call};
pub use gateway::Gateway;
pub use results::{Answered, ToolResult};
