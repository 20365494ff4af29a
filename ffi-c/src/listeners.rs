//! Hands the events of a match or a host to the game, with the handle unlocked.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

use p3::host::Event;
use p3::manifest::Manifest;
use parking_lot::Mutex;

use crate::error::p3_error;
use crate::value::p3_value;

/// What a match or a host tells the game. Each is optional.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_listeners {
    /// Passed to each listener.
    pub user: *mut c_void,
    /// A call that was answered with `ticket` has ended, with a `result` or an `error` that is borrowed.
    pub on_reply: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            ticket: u64,
            result: p3_value,
            error: *const p3_error,
        ),
    >,
    /// Anything else, as an object whose `event` is, from a match, one of:
    ///   "end" {outcomes, ranks}    "status" {team, role}    "said" {team, said}    "view" {team, version}
    ///   "push" {stream, data}      "streamEnded" {stream}   "trace" {trace}
    /// and from a host: "status" {owner, id, role}, "said" {owner, said}, "consent" {consent} or "trace" {trace}.
    pub on_event: Option<unsafe extern "C" fn(user: *mut c_void, event: p3_value)>,
}

pub(crate) struct Herald {
    listeners: p3_listeners,
    manifest: Arc<Manifest>,
    /// Shared by nested calls, so that what a listener causes comes after what is already due.
    due: Mutex<VecDeque<Event>>,
}

impl Herald {
    pub fn new(listeners: p3_listeners, manifest: &Arc<Manifest>) -> Self {
        Self {
            listeners,
            manifest: Arc::clone(manifest),
            due: Mutex::default(),
        }
    }

    pub fn add(&self, events: Vec<Event>) {
        self.due.lock().extend(events);
    }

    pub unsafe fn announce(&self) {
        for event in std::iter::from_fn(|| self.due.lock().pop_front()) {
            // SAFETY: the header's rules.
            unsafe { self.notify(event) };
        }
    }

    unsafe fn notify(&self, event: Event) {
        let p3_listeners {
            user,
            on_reply,
            on_event,
        } = self.listeners;
        if let Event::Trace(trace) = &event {
            crate::process::log(trace, &self.manifest);
        }
        // SAFETY: the header's rules.
        unsafe {
            match (event, on_reply, on_event) {
                (Event::Reply(ticket, Ok(result)), Some(listener), _) => {
                    listener(user, ticket.0, result.root().into(), null())
                }
                (Event::Reply(ticket, Err(error)), Some(listener), _) => {
                    listener(user, ticket.0, p3_value::default(), &error.into())
                }
                (Event::Reply(..), ..) | (_, _, None) => {}
                (event, _, Some(listener)) => {
                    listener(user, event.to_tape(&self.manifest).root().into())
                }
            }
        }
    }
}
