//! Where compiled code finds the fields of QuickJS's types, in bytes. `additions/internals.c` asserts these.

pub const OBJECT_FLAGS: u32 = 8;
pub const OBJECT_CLASS: u32 = 10;
pub const OBJECT_SHAPE: u32 = 12;
pub const OBJECT_VALUES: u32 = 16;
pub const ARRAY_VIEW: u32 = 24;
pub const ARRAY_DATA: u32 = 28;
pub const ARRAY_COUNT: u32 = 32;
pub const VIEW_BUFFER: u32 = 12;
pub const BUFFER_BODY: u32 = 24;
pub const BUFFER_IS_IMMUTABLE: u32 = 9;
pub const FUNCTION_BYTECODE: u32 = 24;
pub const FUNCTION_CAPTURES: u32 = 28;
pub const FUNCTION_HOME_OBJECT: u32 = 32;
pub const CAPTURE_VARIABLE: u32 = 12;
pub const BYTECODE_COMPILED_NUMBER: u32 = 10;
pub const BYTECODE_COMPILED_INDEX: u32 = 12;
pub const BYTECODE_DIRECT_CALL_BYTES: u32 = 14;
pub const BYTECODE_ROUND: u32 = 16;
pub const BYTECODE_ARGUMENT_COUNT: u32 = 48;
pub const BYTECODE_CONSTANTS: u32 = 68;
pub const SHAPE_BUCKET_MASK: u32 = 16;
pub const SHAPE_PROTOTYPE: u32 = 36;
pub const SHAPE_SIGNATURE: u32 = 40;
pub const SHAPE_BUCKETS: u32 = 48;
pub const STRING_LENGTH: u32 = 0;
pub const STRING_KINDS: u32 = 4;
pub const STRING_UNITS: u32 = 16;
pub const CALL_PREVIOUS: u32 = 0;
pub const CALL_FUNCTION: u32 = 8;
pub const CALL_PLACE: u32 = 28;
pub const CALL_IS_CONSTRUCTOR: u32 = 37;
pub const CALL_ACTIVATION: u32 = 48;
pub const CALL_THIS: u32 = CALL_ACTIVATION + 32;
pub const CALL_NEW_TARGET: u32 = CALL_ACTIVATION + 48;
pub const CALL_SLOTS: u32 = 112;
/// A block's reference count lies this far before it.
pub const COUNT_BEFORE: i32 = 4;

// The bits of an object's flags.
pub const IS_EXTENSIBLE: u8 = 1 << 1;
pub const IS_EXOTIC: u8 = 1 << 3;
pub const IS_CONSTRUCTOR: u8 = 1 << 5;

/// Where a key's `JS_PROP_*` flags begin.
pub const KEY_FLAGS_SHIFT: u32 = 26;
/// It is in a string's length.
pub const IS_WIDE: u32 = 1 << 31;
/// Set in a string's kinds for a slice of another string, or for text that lies elsewhere.
pub const IS_INDIRECT: u32 = 3 << 28;
/// A float's bits are its value's plus this.
pub const FLOAT_BIAS: u64 = 0x7ff8_000a << 32;
