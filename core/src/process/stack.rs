//! Runs sandbox work on a stack that we own, since a game's job system may have small ones.

use std::cell::Cell;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use corosensei::stack::DefaultStack;

use super::helpers;
use super::platform::DefaultFloatMode;

/// What guest code may use. Pages cost memory only once a deep recursion has touched them.
pub(crate) const GUEST_STACK_BYTES: usize = 48 << 20;
/// Room for the compiler, and for host functions called from the deepest guest frame.
const HOST_STACK_BYTES: usize = 2 << 20;

thread_local! {
    static STACK: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

static USES_HELPERS: AtomicBool = AtomicBool::new(false);

/// From now on, no thread that can run the game's code is moved to another stack. It waits while a thread of
/// the library does that work. A garbage collector that scans the stacks of running threads needs this, as Boehm's does.
pub fn never_switch_stacks() {
    USES_HELPERS.store(true, SeqCst);
}

/// Runs `work` on a sandbox stack, in the default floating-point mode. It must not call the game.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    if USES_HELPERS.load(SeqCst) {
        return helpers::run(|| run_on_this_thread(work))?;
    }
    run_on_this_thread(work)
}

fn run_on_this_thread<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let mut stack = match STACK.try_with(Cell::take) {
        Ok(Some(stack)) => stack,
        _ => DefaultStack::new(GUEST_STACK_BYTES + HOST_STACK_BYTES)?,
    };
    let _mode = DefaultFloatMode::enter();
    let result = corosensei::on_stack(&mut stack, work);
    // This fails only while the thread is ending, and the stack is then freed.
    let _ = STACK.try_with(|kept| kept.set(Some(stack)));
    Ok(result)
}
