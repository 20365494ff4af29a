//! A host's commanders, pool and history, and a game's own store for them.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use p3::data::{Emit, Tape, Writer};
use p3::library::{CallbackStore, Store, StoreMethod};

use crate::abi::boundary::{
    Result, c_text, create_if_wanted, output_if_wanted, required, retain, status, value_or_default,
};
use crate::abi::error::{P3_OK, p3_error, p3_status};
use crate::abi::sized::{SizedStruct, read_sized};
use crate::abi::value::{p3_doc, p3_value};
use crate::abi::writer::{lend, p3_writer};
use crate::host::handle::p3_host;
use crate::matches::handle::p3_reply;

/// One request to a game's own store: it reads `args`, writes its answer to `out` and returns P3_OK, or
/// returns any other code to fail.
pub type p3_store_call = Option<
    unsafe extern "C" fn(user: *mut c_void, args: p3_value, out: *mut p3_writer) -> p3_status,
>;

/// A game's own store: records of text, each named by a kind and a key. Its callbacks run one at a time
/// on a thread of the library's, and must not call the host. The manual's page on storage has the rules.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct p3_store {
    /// sizeof(p3_store).
    pub struct_size: u32,
    /// Passed to each callback. It must outlive the host and its matches.
    pub user: *mut c_void,
    /// {game, kinds}. Runs first, and writes nothing. Optional.
    pub open: p3_store_call,
    /// {kind, key}: writes the record's text as a string, or null. Required.
    pub get: p3_store_call,
    /// {kind}: writes [{key, value}]. Required.
    pub list: p3_store_call,
    /// {writes: [{kind, key, value, expected?}]}: if each record that has an `expected` holds just that,
    /// makes all writes durable and writes true; otherwise writes false. null stands for no record. Required.
    pub commit: p3_store_call,
    /// {cursor}: writes {cursor, records}. Only for a store that several hosts share.
    pub changes: p3_store_call,
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag, pointer or optional
// callback.
unsafe impl SizedStruct for p3_store {}

// SAFETY: the header says that the callbacks run on a thread of the library's.
unsafe impl Send for p3_store {}

// A new method needs a callback in `p3_store` and an arm in `request`.
const _: () = assert!(<StoreMethod as p3::host::Word>::ALL.len() == 5);

impl p3_store {
    /// Runs the callback for `method`. One that is NULL answers null.
    ///
    /// # Safety
    /// The store's callbacks and its `user` are still valid.
    unsafe fn request(
        &self,
        method: StoreMethod,
        args: &Tape,
    ) -> std::result::Result<Tape, String> {
        let callback = match method {
            StoreMethod::Open => self.open,
            StoreMethod::Get => self.get,
            StoreMethod::List => self.list,
            StoreMethod::Commit => self.commit,
            StoreMethod::Changes => self.changes,
            _ => return Err("p3_store has no callback for this request".into()),
        };
        let Some(callback) = callback else {
            return Ok(().to_tape());
        };
        let mut out = Writer::new();
        // SAFETY: the caller promises that the callback is valid, and `args` and `out` outlive it.
        match unsafe { callback(self.user, args.root().into(), lend(&mut out)) } {
            P3_OK if method == StoreMethod::Open => Ok(().to_tape()),
            P3_OK => out.finish().map_err(|fault| fault.to_string()),
            status => Err(format!("it returned {status}")),
        }
    }
}

/// Copies the game's own store, if it has one.
///
/// # Safety
/// `store` is NULL or has as many bytes as its `struct_size` says. Its callbacks and `user` stay
/// valid as long as the result.
pub(crate) unsafe fn read_store(store: *const p3_store) -> Result<Option<Box<dyn Store>>> {
    if store.is_null() {
        return Ok(None);
    }
    // SAFETY: `store` is NULL or has as many bytes as its `struct_size` says.
    let store = unsafe { read_sized(store, "store") }?;
    required(store.get, "store->get")?;
    required(store.list, "store->list")?;
    required(store.commit, "store->commit")?;
    Ok(Some(Box::new(CallbackStore(move |method, args| {
        // SAFETY: the caller promises that the callbacks stay valid as long as this closure.
        unsafe { store.request(method, &args) }
    }))))
}

/// Runs one of the library's commands, such as "commanders.create", "pool.list" or "history.replay"; the
/// manual lists them. `args` is an object, or NULL. One that needs the store or the game answers later,
/// in the host's on_reply listener during a p3_host_poll. `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_command(
    host: Option<&p3_host>,
    name: *const c_char,
    args: Option<&p3_doc>,
    out: *mut p3_reply,
    err: *mut *mut p3_error,
) -> p3_status {
    let command = || {
        let host = required(host, "host")?;
        // SAFETY: `name` is NULL or ends in a NUL, and is lent for this call.
        let name = unsafe { c_text(name, "name") }?;
        Ok(p3::wire::library_command(
            &host.library,
            name,
            args.map(|doc| doc.0.root()),
        )?)
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { status(err, || output_if_wanted(out, command)) }
}

/// As p3_host_command, but polls the host until the result is there: for start-up, tools and threads that
/// may block. It is P3_BUSY after `timeout_ms`, and the command may then still take effect. A call to a
/// seated commander ends only when its match is polled. `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_run(
    host: *const p3_host,
    name: *const c_char,
    args: *const p3_doc,
    timeout_ms: u32,
    out: *mut *mut p3_doc,
    err: *mut *mut p3_error,
) -> p3_status {
    let run = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let host = unsafe { retain(host, "host") }?;
        // The name and the arguments are copied, because a listener may free them during a poll.
        // SAFETY: `name` is NULL or ends in a NUL, and is lent for this call.
        let name = unsafe { c_text(name, "name") }?.to_owned();
        // SAFETY: `args` is NULL or a document that the caller has not freed.
        let args = unsafe { args.as_ref() }.map(|doc| doc.0.clone());
        let timeout = Duration::from_millis(timeout_ms.into());
        // A poll fails only if the lobby is in use or closed, and the command may still finish
        // then.
        let poll = || {
            // SAFETY: the game keeps a host's listeners valid while a call uses the host.
            _ = unsafe { host.poll() };
        };
        let result = p3::wire::run_library_command(
            &host.library,
            &name,
            args.as_ref().map(Tape::root),
            timeout,
            poll,
        )?;
        Ok(p3_doc(result))
    };
    // SAFETY: the caller passes `out` and `err` as NULL or writable.
    unsafe { create_if_wanted(out, err, run) }
}

/// Serves the commanders that have no seat, with games from `create` for their probes and at most 2 ms of
/// practice, and runs the host's listeners. A game with commanders calls it each frame. If another thread
/// is polling, it leaves the commanders to that one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_poll(host: *const p3_host, err: *mut *mut p3_error) -> p3_status {
    let poll = || {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let host = unsafe { retain(host, "host") }?;
        // SAFETY: the game keeps a host's listeners valid while a call uses the host.
        unsafe { host.poll() }
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, poll) }
}

/// Sleeps until the host or one of its matches needs a poll, or for `timeout_ms`, and says whether one
/// does. A server that waits here between ticks answers agents at once. The deadline of a move or of an
/// agent's wait ends the sleep too, and so does a turn-based match that can step again. Other threads may
/// poll or free the host meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_host_wait(host: *const p3_host, timeout_ms: u32) -> bool {
    value_or_default(|| {
        // SAFETY: `host` is NULL or a host that the caller has not freed.
        let host = unsafe { retain(host, "host") }.ok()?;
        Some(host.wait(Duration::from_millis(timeout_ms.into())))
    })
}

/// Drops everything that any game has stored in the PostgreSQL database at `url`, and creates the schema
/// anew. It is for an operator, and nothing else does this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_postgres_reset(
    url: *const c_char,
    err: *mut *mut p3_error,
) -> p3_status {
    let reset = || {
        // SAFETY: `url` is NULL or ends in a NUL, and is lent for this call.
        let url = unsafe { c_text(url, "url") }?;
        Ok(p3::library::reset_postgres(url)?)
    };
    // SAFETY: the caller passes `err` as NULL or writable.
    unsafe { status(err, reset) }
}
