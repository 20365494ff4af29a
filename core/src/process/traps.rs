//! Whether traps arrive as signals. Compiled code depends on it, so the first engine settles it.

use parking_lot::Mutex;

use super::platform::note_game_handlers;

struct Choice {
    uses_signals: bool,
    is_settled: bool,
}

static CHOICE: Mutex<Choice> = Mutex::new(Choice {
    uses_signals: true,
    is_settled: false,
});

pub(super) fn choose(uses_signals: bool) -> Result<(), String> {
    let mut choice = CHOICE.lock();
    if choice.is_settled && choice.uses_signals != uses_signals {
        let now = if choice.uses_signals { "on" } else { "off" };
        return Err(format!(
            "signal handlers are {now}, and that cannot change after the first load or warm-up"
        ));
    }
    choice.uses_signals = uses_signals;
    Ok(())
}

/// Whether to use signals, from now on. Call it right before making an engine.
pub(crate) fn settle() -> bool {
    let mut choice = CHOICE.lock();
    choice.is_settled = true;
    if choice.uses_signals {
        note_game_handlers();
    }
    choice.uses_signals
}
