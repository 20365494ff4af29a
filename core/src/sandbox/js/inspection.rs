//! Asks the JS engine where a policy is, and how much memory it has used.
//!
//! An engine that a save has brought may not tell, and a policy may have corrupted any. Then there is no answer.

use std::ops::Range;

use wasmtime::{AsContextMut, Global, Instance, Memory, TypedFunc};

use super::compiled::compiles_hot_code;
use crate::sandbox::frames::Frame;
use crate::sandbox::guest::{self, GuestStore, Image};
use crate::sandbox::protocol::{LENGTH_SHIFT, STACK_MAX_BYTES, STATUS_SHIFT};

/// A function that calls nothing may use this much below the stack pointer.
const RED_ZONE_BYTES: i32 = 256;
/// Compiled code uses the stack without moving its pointer. An engine that compiles keeps the stack below
/// this address free, unless the pointer itself is there.
const FREE_STACK_TOP: i32 = 64 << 10;

/// Where in memory a reply's text is.
pub(super) fn text_of(memory: &[u8], reply: u64) -> Option<Range<usize>> {
    let len = (reply % (1 << STATUS_SHIFT)) >> LENGTH_SHIFT;
    guest::region(memory, reply as u32, len as usize)
}

pub(in crate::sandbox) struct Inspection {
    memory: Memory,
    stack_pointer: Global,
    has_hot_code: bool,
    thrown_stack: TypedFunc<(), u64>,
    running_stack: TypedFunc<u32, u64>,
    peak_heap: TypedFunc<(), u32>,
}

impl Inspection {
    pub fn find(store: &mut GuestStore, instance: Instance, image: &Image) -> Option<Self> {
        Some(Self {
            memory: instance.get_memory(&mut *store, "memory")?,
            stack_pointer: instance.get_global(&mut *store, image.names.globals.first()?)?,
            has_hot_code: compiles_hot_code(image),
            thrown_stack: instance.get_typed_func(&mut *store, "thrown_stack").ok()?,
            running_stack: instance.get_typed_func(&mut *store, "running_stack").ok()?,
            peak_heap: instance.get_typed_func(&mut *store, "peak_heap").ok()?,
        })
    }

    /// Of the value that the last reply described.
    pub fn thrown_frames(&self, store: &mut GuestStore) -> Option<Vec<Frame>> {
        let reply = self.thrown_stack.call(&mut *store, ()).ok()?;
        self.frames_in(store, reply)
    }

    /// Where each running function is now, or was when the call was stopped.
    pub fn running_frames(&self, store: &mut GuestStore) -> Option<Vec<Frame>> {
        self.ask_of_running(store, false)
    }

    /// Where each running function begins. It may be asked in the middle of a call.
    pub fn running_functions(&self, store: impl AsContextMut) -> Option<Vec<Frame>> {
        self.ask_of_running(store, true)
    }

    pub fn peak_heap_bytes(&self, store: &mut GuestStore) -> Option<u64> {
        self.peak_heap.call(store, ()).ok().map(u64::from)
    }

    fn ask_of_running(&self, mut store: impl AsContextMut, at_starts: bool) -> Option<Vec<Frame>> {
        let stack_pointer = self.stack_pointer.get(&mut store).i32()?;
        let mut below = stack_pointer.wrapping_sub(RED_ZONE_BYTES);
        if self.has_hot_code {
            below = below.min(FREE_STACK_TOP);
        }
        self.stack_pointer.set(&mut store, below.into()).ok()?;
        let reply = self.running_stack.call(&mut store, at_starts.into());
        self.stack_pointer
            .set(&mut store, stack_pointer.into())
            .ok()?;
        self.frames_in(store, reply.ok()?)
    }

    fn frames_in(&self, store: impl AsContextMut, reply: u64) -> Option<Vec<Frame>> {
        let memory = self.memory.data(&store);
        let text = &memory[text_of(memory, reply)?];
        let text = String::from_utf8_lossy(&text[..text.len().min(STACK_MAX_BYTES)]);
        Some(text.lines().filter_map(Frame::of_js_line).collect())
    }
}
