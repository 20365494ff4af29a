//! The one thread on which an endpoint does everything, so that agents cost a game at most one core.

use std::cell::Cell;
use std::io;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::process::platform::DelaysFork;

/// Room for the SDK's recursive parsers at the deepest JSON, also when it is built unoptimised.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Held while the thread is awake.
    static BUSY: Cell<Option<DelaysFork>> = const { Cell::new(None) };
}

pub struct EndpointThread {
    pub runtime: Handle,
    /// Dropping the sender stops the thread.
    running: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
    process: u32,
}

impl EndpointThread {
    pub fn start() -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let (started, runtime) = std::sync::mpsc::channel();
        let mut builder = Builder::new_current_thread();
        builder
            .on_thread_unpark(|| BUSY.set(Some(DelaysFork::enter())))
            .on_thread_park(|| BUSY.set(None));
        // The runtime is made and dropped over there: tokio forbids dropping one in a caller's async code.
        let run = move || match builder.enable_all().build() {
            Ok(runtime) => {
                _ = started.send(Ok(runtime.handle().clone()));
                _ = runtime.block_on(stopped);
            }
            Err(error) => _ = started.send(Err(error)),
        };
        let thread = thread::Builder::new()
            .name("p3-mcp".into())
            .stack_size(STACK_BYTES)
            .spawn(run)?;
        let runtime = runtime.recv().map_err(io::Error::other)??;
        Ok(Self {
            runtime,
            running: Mutex::new(Some((stop, thread))),
            process: std::process::id(),
        })
    }

    /// A forked child has this struct, but not the thread.
    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub fn is_running(&self) -> bool {
        !self.is_inherited() && self.running.lock().is_some()
    }

    /// Drops every task, and waits for that unless one of them is the caller.
    pub fn stop(&self) {
        let Some((stop, thread)) = self.running.lock().take() else {
            return;
        };
        if self.is_inherited() {
            return std::mem::forget((stop, thread));
        }
        drop(stop);
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }
}

impl Drop for EndpointThread {
    fn drop(&mut self) {
        self.stop();
    }
}
