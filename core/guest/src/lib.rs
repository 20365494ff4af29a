//! The JS engine's exports: the Policy ABI's JavaScript side, inside the sandbox.
//!
//! A wasm instance has one thread and runs one policy, so the state lives in statics.

#![no_std]

extern crate alloc;

mod compiler;
mod describe;
mod globals;
mod heap;
mod inspect;
mod internals;
mod interpreter;
mod js;
#[path = "../../src/data/layout.rs"]
mod layout;
mod materialise;
#[path = "../../src/data/number.rs"]
mod number;
mod output;
#[path = "../../src/sandbox/js/protocol.rs"]
mod protocol;
mod random;
mod rejections;
mod search;
mod stack;
mod text;

use alloc::vec::Vec;
use core::cell::Cell;
use core::mem::MaybeUninit;

use js::{Js, Local, Thrown};
use rquickjs_sys as qjs;

unsafe extern "C" {
    /// Unless we call it, the linker wraps every export in calls of it and of the C library's exit code.
    safe fn __wasm_call_ctors();
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

/// They end a source with the NUL that QuickJS needs, and let a tape's text be read 16 bytes at a time.
const SPARE_WORDS: usize = 3;

/// The buffer that the host is filling. Words, because a tape must be aligned.
static INPUT: Local<Cell<Vec<u64>>> = Local(Cell::new(Vec::new()));
/// The last reply's text, which the host reads after the call.
static REPLY: Local<Cell<Vec<u8>>> = Local(Cell::new(Vec::new()));
/// Apart from [`REPLY`], which the host has yet to read when it asks for this.
static REJECTION: Local<Cell<Vec<u8>>> = Local(Cell::new(Vec::new()));
static THINK: Local<Cell<qjs::JSAtom>> = Local(Cell::new(0));

enum Failure {
    Thrown(Thrown),
    Refused(u8, Vec<u8>),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

/// Runs once, when the memory image is made.
#[unsafe(no_mangle)]
extern "C" fn prepare() {
    __wasm_call_ctors();
    js::create_context();
    internals::locate();
    globals::install();
    rejections::install();
    THINK.set(js::atom("think"));
    compiler::locate_builtins();
    heap::seal();
    compiler::reserve_space();
}

#[unsafe(no_mangle)]
extern "C" fn reserve(len: usize) -> *mut u64 {
    heap::js_heap_make_room(len);
    let mut words = Vec::with_capacity(len / 8 + SPARE_WORDS);
    words.spare_capacity_mut()[len / 8..][..SPARE_WORDS].fill(MaybeUninit::new(0));
    let address = words.as_mut_ptr();
    INPUT.set(words);
    address
}

fn take_input(len: usize) -> Vec<u64> {
    let mut words = INPUT.take();
    // SAFETY: `reserve` made this room and wrote the last words; the host filled the rest.
    unsafe { words.set_len(len / 8 + SPARE_WORDS) };
    words
}

/// Replies with the source's bytecode, or with none if it cannot. The instance is good for nothing else.
#[unsafe(no_mangle)]
extern "C" fn compile(len: usize, heap_bytes: usize) -> u64 {
    heap::allow(heap_bytes);
    // SAFETY: the source is `len` bytes and a NUL.
    let script = unsafe { Js::compile(take_input(len).as_ptr().cast(), len) };
    let bytecode = script.ok().and_then(|script| script.leak_bytecode());
    heap::settle();
    packed(
        protocol::OK,
        bytecode
            .filter(|bytecode| {
                bytecode.len() < 1 << (protocol::STATUS_SHIFT - protocol::LENGTH_SHIFT)
            })
            .unwrap_or_default(),
    )
}

/// Runs the top level of a source, or of what `compile` made of one.
#[unsafe(no_mangle)]
extern "C" fn start(
    len: usize,
    is_bytecode: bool,
    seed: u64,
    heap_bytes: usize,
    log_lines: u32,
    log_line_bytes: usize,
) -> u64 {
    heap::allow(heap_bytes);
    random::seed(seed);
    globals::limit_logs(log_lines, log_line_bytes);
    reply(|json| {
        let code = take_input(len);
        let read = if is_bytecode {
            Js::read_bytecode
        } else {
            Js::compile
        };
        // SAFETY: the code is `len` bytes and a NUL.
        let script = unsafe { read(code.as_ptr().cast(), len) }
            .map_err(|thrown| Failure::Refused(protocol::COMPILE, describe::exception(thrown)))?;
        drop(code);
        js::end_script();
        script.run()?;
        js::run_jobs();
        if !Js::global(THINK.get())?.is_function() {
            let message = b"the policy must define a global function think(obs)";
            return Err(Failure::Refused(protocol::MISSING_EXPORT, message.into()));
        }
        let detail = Js::global(js::atom("detail"))?;
        if detail.is_undefined() {
            Ok(())
        } else {
            output::write(&detail, "detail", json)
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn init(len: usize) -> u64 {
    reply(|_| {
        let tape = take_input(len);
        let init = Js::global(js::atom("init"))?;
        if init.is_function() {
            init.call(materialise::value(tape))?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn think(len: usize) -> u64 {
    globals::start_logging();
    compiler::begin_call();
    let reply = reply(|json| {
        let observation = materialise::value(take_input(len));
        let intents = Js::global(THINK.get())?.call(observation)?;
        if !intents.is_array()? {
            let message = b"think must return an array, synchronously";
            return Err(Failure::Refused(protocol::BAD_OUTPUT, message.into()));
        }
        output::write(&intents, "the output", json)
    });
    compiler::end_call();
    if rejections::has_unhandled() {
        reply | protocol::HAS_REJECTION
    } else {
        reply
    }
}

/// Replies with the first rejection that nothing has handled since the last was asked for.
#[unsafe(no_mangle)]
extern "C" fn rejection() -> u64 {
    let text = rejections::take_first().map(describe::exception);
    heap::settle();
    let text = text.unwrap_or_default();
    let reply = packed(protocol::THREW, &text);
    REJECTION.set(text);
    reply
}

fn reply(work: impl FnOnce(&mut Vec<u8>) -> Result<(), Failure>) -> u64 {
    let mut json = REPLY.take();
    json.clear();
    json.shrink_to(16 << 10);
    // A stack from an earlier call must not be taken for that of a value which this one throws.
    drop(js::take_backtrace());
    let (status, text) = match work(&mut json) {
        Ok(()) => (protocol::OK, json),
        Err(Failure::Thrown(thrown)) => (protocol::THREW, describe::exception(thrown)),
        Err(Failure::Refused(status, message)) => (status, message),
    };
    // The text is final, so jobs cannot change it.
    js::run_jobs();
    heap::settle();
    let reply = packed(status, &text);
    REPLY.set(text);
    reply
}

fn packed(status: u8, text: &[u8]) -> u64 {
    u64::from(status) << protocol::STATUS_SHIFT
        | (text.len() as u64) << protocol::LENGTH_SHIFT
        | text.as_ptr() as u64
}
