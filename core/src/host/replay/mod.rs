//! Records what reaches the game, in the `playerthree.replay` version 2 format, and plays it back.

mod checkpoint;
mod checks;
mod chunk;
mod comparison;
mod digest;
mod digest_list;
mod digester;
mod entries;
mod format;
mod log;
mod playback;
mod position;
mod reader;
mod recorder;
mod recording;
mod refusals;
mod refused_play;
mod saved;
mod schedule;

pub use checkpoint::Checkpoint;
pub(crate) use chunk::Chunk;
pub(crate) use entries::Entries;
pub use format::PauseReason;
pub(crate) use format::ResumeReason;
#[cfg(test)]
pub(crate) use format::{ReplayEntryJson, ReplayHead};
pub(crate) use log::Mark;
pub(crate) use playback::PlayWatcher;
pub use playback::{Playback, PlaybackState};
pub(crate) use position::Moment;
pub(crate) use reader::RecordedReplay;
pub use reader::ReplayReader;
pub(crate) use recorder::Recorder;
pub(crate) use recording::Recording;
pub(crate) use saved::SavedReplay;

#[cfg(test)]
mod tests;
