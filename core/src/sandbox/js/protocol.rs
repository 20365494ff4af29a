//! What the host and the JS engine agree on. The engine's guest crate includes this file too.
//!
//! The host calls `reserve` for a buffer, fills it, and passes it to `compile`, `start`, `init` or `think`.
//! Each returns a reply: a status in the top byte, then the length and address of its text.
//!
//! An engine that a save has brought may lack `thrown_stack`, `running_stack`, `rejection` and `peak_heap`.
//! One that lacks `schedule` compiles nothing, and the host then needs none of its other exports for hot code.

/// The most bytes of JSON that a call may return.
pub const OUTPUT_MAX_BYTES: usize = 1 << 20;
/// The most arrays and objects that may enclose a value of the output.
pub const OUTPUT_MAX_DEPTH: usize = 32;
/// The longest message of a policy's error, in bytes.
pub const MESSAGE_MAX_BYTES: usize = 1024;
/// The longest stack that the engine gives, in bytes.
pub const STACK_MAX_BYTES: usize = 4096;
/// The longest plan for compiling hot code, in bytes. Its first four are its generation, counted from 1.
pub const PLAN_MAX_BYTES: usize = 256 << 10;

/// The text is `think`'s intents, `start`'s `detail` or `compile`'s bytecode. The last two may be empty.
pub const OK: u8 = 0;
// With the next four statuses, the text is a message.
pub const COMPILE: u8 = 1;
pub const MISSING_EXPORT: u8 = 2;
pub const THREW: u8 = 3;
pub const BAD_OUTPUT: u8 = 4;
/// From `attend`: the text is a plan, which the host should compile in the background.
pub const PLAN: u8 = 5;
/// From `attend`, only with fuel: the text is that plan again, and the next call must run with its code.
pub const DUE: u8 = 6;

pub const STATUS_SHIFT: u32 = 56;
pub const LENGTH_SHIFT: u32 = 32;
/// Set in `think`'s reply, beside the status, if `rejection` has something to say.
pub const HAS_REJECTION: u64 = 1 << 63;
