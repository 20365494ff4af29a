//! What a turn-based match knows of its game's turns. Each seat keeps its own turn.

mod list;
mod rounds;

pub(crate) use list::TurnList;
pub(crate) use rounds::TurnRounds;
