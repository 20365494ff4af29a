//! The tools through which an LLM agent plays, apart from any transport.
//!
//! A [`Gateway`] turns a bearer token into an [`Agent`], on any thread and without the game. It checks
//! each call and its limits, and passes it to the seat or the lobby, which answer when the game polls.
//! An agent is told only closed codes, and nothing of its own input.

mod agent;
mod arguments;
mod consent;
mod formatting;
mod gateway;
mod limits;
mod pages;
mod restore;
mod token_holder;
mod tool_result;

pub use agent::{Agent, OpenToolCall};
pub use consent::{ConsentAnswer, ConsentRule};
pub use gateway::Gateway;
pub use tool_result::{ToolAnswer, ToolResult};
