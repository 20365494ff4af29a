//! Hands the events of a match or a host to the game, with the handle unlocked.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

use p3::host::Event;
use p3::manifest::Manifest;
use p3::wire;
use parking_lot::Mutex;

use crate::abi::error::p3_error;
use crate::abi::value::p3_value;
use crate::matches::events::{p3_event, with_typed_event};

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
    /// and from a host: "status" {owner, id, role}, "said" {owner, said}, "consent" {consent},
    /// "signIn" {resource, issuer, subject, claims} or "trace" {trace}.
    /// The `on_typed_event` beside these listeners gets the same events as structs.
    pub on_event: Option<unsafe extern "C" fn(user: *mut c_void, event: p3_value)>,
}

/// Gets each event as a struct, with the `user` of the p3_listeners beside it. If `on_event` is set
/// too, that runs first.
pub type p3_event_listener =
    Option<unsafe extern "C" fn(user: *mut c_void, event: *const p3_event)>;

/// The events that have not reached the listeners yet.
pub(crate) struct Listeners {
    listeners: p3_listeners,
    on_typed_event: p3_event_listener,
    manifest: Arc<Manifest>,
    /// A listener may call the library and cause more events. Those join this queue, so that they
    /// come after the events that were already waiting.
    pending: Mutex<VecDeque<Event>>,
}

impl Listeners {
    pub fn new(
        listeners: p3_listeners,
        on_typed_event: p3_event_listener,
        manifest: &Arc<Manifest>,
    ) -> Self {
        Self {
            listeners,
            on_typed_event,
            manifest: Arc::clone(manifest),
            pending: Mutex::default(),
        }
    }

    pub fn push(&self, events: Vec<Event>) {
        self.pending.lock().extend(events);
    }

    /// Runs the listeners until no event is left.
    ///
    /// # Safety
    /// The listeners and their `user` are still valid.
    pub unsafe fn deliver(&self) {
        while let Some(event) = self.pop() {
            // SAFETY: the caller promises that the listeners are valid.
            unsafe { self.notify(event) };
        }
    }

    /// Releases the lock before it returns, since a listener may push more events.
    fn pop(&self) -> Option<Event> {
        self.pending.lock().pop_front()
    }

    /// # Safety
    /// The listeners and their `user` are still valid.
    unsafe fn notify(&self, event: Event) {
        let p3_listeners {
            user,
            on_reply,
            on_event,
        } = self.listeners;
        if let Event::Trace(trace) = &event {
            crate::sandbox::process::log(trace, &self.manifest);
        }
        if let Event::Reply(ticket, reply) = event {
            let Some(on_reply) = on_reply else { return };
            match reply {
                // SAFETY: the caller promises that the listener is valid, and `result` outlives it.
                Ok(result) => unsafe {
                    on_reply(user, ticket.0, wire::encode(&result).root().into(), null())
                },
                Err(error) => {
                    let error = p3_error::from(error);
                    // SAFETY: the caller promises that the listener is valid, and `error` outlives
                    // it.
                    unsafe { on_reply(user, ticket.0, p3_value::default(), &error) }
                }
            }
        } else if on_event.is_some() || self.on_typed_event.is_some() {
            let encoded = wire::event(&self.manifest, &event);
            let json = p3_value::from(encoded.root());
            if let Some(on_event) = on_event {
                // SAFETY: the caller promises that the listener is valid, and `encoded` outlives it.
                unsafe { on_event(user, json) }
            }
            if let Some(on_typed_event) = self.on_typed_event {
                // SAFETY: the caller promises that the listener is valid, and `typed` outlives it.
                let listen = |typed: &p3_event| unsafe { on_typed_event(user, typed) };
                with_typed_event(&self.manifest, &event, json, listen);
            }
        }
    }
}
