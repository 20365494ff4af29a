//! The running function's registers, operands, stack and variables.

use crate::internals::{Bytecode, Value};

/// Why the loop over the common instructions stopped.
#[derive(Clone, Copy)]
pub enum Stop {
    /// The instruction has not begun. It is a call, a breakpoint, or for QuickJS to run.
    Uncommon,
    /// The instruction has ended, but for releasing the activation's `result`.
    LastReference,
    Returned,
}

pub type Ran = Result<(), Stop>;

/// Leaves the instruction to QuickJS if there is no value.
#[inline(always)]
pub fn usual<T>(case: Option<T>) -> Result<T, Stop> {
    case.ok_or(Stop::Uncommon)
}

/// The variable, unless its declaration has yet to run.
#[inline(always)]
pub fn initialised(variable: *mut Value) -> Result<*mut Value, Stop> {
    usual((read(variable) != Value::UNINITIALIZED).then_some(variable))
}

/// The value of a variable, field or element that the running function can reach. It adds no reference.
#[inline(always)]
pub fn read(slot: *mut Value) -> Value {
    // SAFETY: see `mod.rs`.
    unsafe { *slot }
}

/// The start of the patch's `JSActivation`.
#[repr(C)]
pub struct Activation {
    pc: *const u8,
    sp: *mut Value,
    locals: *mut Value,
    arguments: *mut Value,
    captured: *const *const Capture,
    constants: *const Value,
    pub frame: *mut Frame,
    passed_arguments: *mut Value,
    this: Value,
    pub result: Value,
}

#[repr(C)]
pub struct Frame {
    previous: *mut Frame,
    function: Value,
    unused: [u32; 3],
    /// Where a stack trace finds the line.
    pub pc: *const u8,
    counts: u32,
    is_strict: bool,
}

#[repr(C)]
struct Capture {
    header: [u32; 3],
    variable: *mut Value,
}

/// Few enough values to stay in the processor's registers.
pub struct Machine {
    /// At the instruction's opcode.
    pub pc: *const u8,
    /// After the top value.
    pub sp: *mut Value,
    locals: *mut Value,
    pub activation: *mut Activation,
}

impl Machine {
    /// # Safety
    /// `activation` is that of the innermost running function.
    #[inline(always)]
    pub unsafe fn resume(activation: *mut Activation) -> Self {
        // SAFETY: the caller vouches for it.
        let Activation { pc, sp, locals, .. } = unsafe { &*activation };
        Self {
            pc: *pc,
            sp: *sp,
            locals: *locals,
            activation,
        }
    }

    #[inline(always)]
    pub fn pause(&self) {
        // SAFETY: see `mod.rs`.
        unsafe { ((*self.activation).pc, (*self.activation).sp) = (self.pc, self.sp) };
    }

    /// The running function's. It must be neither a generator nor async.
    pub fn bytecode<'a>(&self) -> &'a mut Bytecode {
        // SAFETY: see `mod.rs`.
        let function = unsafe {
            &*(*(*self.activation).frame)
                .function
                .as_object()
                .expect("it is running")
        };
        function.bytecode().expect("it is a plain function")
    }

    #[inline(always)]
    pub fn is_strict(&self) -> bool {
        // SAFETY: see `mod.rs`.
        unsafe { (*(*self.activation).frame).is_strict }
    }

    #[inline(always)]
    pub fn this(&self) -> Value {
        // SAFETY: see `mod.rs`.
        unsafe { (*self.activation).this }
    }

    /// Lets a stack trace name this instruction. A loop that runs out of time may do nothing else that does.
    /// Only the jumps that close loops call it. In every jump it would slow the interpreter by a fifth.
    #[inline(always)]
    pub fn noting_place(&mut self) -> &mut Self {
        // SAFETY: see `mod.rs`.
        unsafe { (*(*self.activation).frame).pc = self.pc.wrapping_add(1) };
        self
    }

    /// What lies `offset` bytes into the instruction.
    #[inline(always)]
    fn code<T>(&self, offset: usize) -> T {
        // SAFETY: see `mod.rs`.
        unsafe { self.pc.add(offset).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn opcode(&self) -> u8 {
        self.code(0)
    }

    #[inline(always)]
    pub fn operand<T>(&self) -> T {
        self.code(1)
    }

    #[inline(always)]
    pub fn index8(&self) -> usize {
        self.operand::<u8>().into()
    }

    #[inline(always)]
    pub fn index16(&self) -> usize {
        self.operand::<u16>().into()
    }

    #[inline(always)]
    pub fn advance(&mut self, size: usize) {
        self.pc = self.pc.wrapping_add(size);
    }

    #[inline(always)]
    pub fn local(&self, index: usize) -> *mut Value {
        self.locals.wrapping_add(index)
    }

    #[inline(always)]
    pub fn argument(&self, index: usize) -> *mut Value {
        // SAFETY: see `mod.rs`.
        unsafe { (*self.activation).arguments.add(index) }
    }

    #[inline(always)]
    pub fn captured(&self, index: usize) -> *mut Value {
        // SAFETY: see `mod.rs`.
        unsafe { (**(*self.activation).captured.add(index)).variable }
    }

    #[inline(always)]
    pub fn constant(&self, index: usize) -> Value {
        // SAFETY: see `mod.rs`.
        unsafe { *(*self.activation).constants.add(index) }
    }

    /// The value that has `depth` others on top of it.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> Value {
        // SAFETY: see `mod.rs`.
        unsafe { *self.sp.sub(depth + 1) }
    }

    /// Takes values off the stack. Their references are then the caller's.
    #[inline(always)]
    pub fn pop(&mut self, count: usize) {
        self.sp = self.sp.wrapping_sub(count);
    }

    /// Hands `value`'s reference to the stack, and ends an instruction of `size` bytes.
    #[inline(always)]
    pub fn push(&mut self, value: Value, size: usize) {
        // SAFETY: see `mod.rs`.
        unsafe { *self.sp = value };
        self.sp = self.sp.wrapping_add(1);
        self.advance(size);
    }

    #[inline(always)]
    pub fn duplicate(&mut self, value: Value, size: usize) -> Ran {
        // SAFETY: see `mod.rs`.
        self.push(unsafe { value.retain() }, size);
        Ok(())
    }

    #[inline(always)]
    pub fn stop_with(&mut self, result: Value, stop: Stop) -> Ran {
        // SAFETY: see `mod.rs`.
        unsafe { (*self.activation).result = result };
        Err(stop)
    }

    /// Gives up a reference, as an instruction's last act.
    #[inline(always)]
    pub fn release(&mut self, value: Value) -> Ran {
        // SAFETY: see `mod.rs`.
        match unsafe { value.release_shared() } {
            Some(()) => Ok(()),
            None => self.stop_with(value, Stop::LastReference),
        }
    }

    /// Gives up the reference of a value on the stack, as an instruction's first act.
    #[inline(always)]
    pub fn release_early(&mut self, depth: usize) -> Ran {
        // SAFETY: see `mod.rs`.
        usual(unsafe { self.peek(depth).release_shared() })
    }

    #[inline(always)]
    pub fn drop_top(&mut self) -> Ran {
        let top = self.peek(0);
        self.pop(1);
        self.advance(1);
        self.release(top)
    }

    #[inline(always)]
    pub fn return_top(&mut self) -> Ran {
        let top = self.peek(0);
        self.pop(1);
        self.stop_with(top, Stop::Returned)
    }

    #[inline(always)]
    pub fn swap(&mut self) -> Ran {
        let (under, top) = (self.peek(1), self.peek(0));
        self.pop(2);
        self.push(top, 0);
        self.push(under, 1);
        Ok(())
    }

    /// Puts a copy of the top value under the top `COUNT`.
    #[inline(always)]
    pub fn insert<const COUNT: usize>(&mut self) -> Ran {
        let values: [Value; COUNT] = core::array::from_fn(|index| self.peek(COUNT - 1 - index));
        self.pop(COUNT);
        self.duplicate(values[COUNT - 1], 1)?;
        values.into_iter().for_each(|value| self.push(value, 0));
        Ok(())
    }

    /// Hands `value`'s reference to the variable.
    #[inline(always)]
    pub fn assign(&mut self, variable: *mut Value, value: Value, size: usize) -> Ran {
        self.advance(size);
        // SAFETY: see `mod.rs`.
        self.release(unsafe { variable.replace(value) })
    }

    #[inline(always)]
    pub fn store(&mut self, variable: *mut Value, size: usize) -> Ran {
        let top = self.peek(0);
        self.pop(1);
        self.assign(variable, top, size)
    }

    #[inline(always)]
    pub fn store_copy(&mut self, variable: *mut Value, size: usize) -> Ran {
        // SAFETY: see `mod.rs`.
        self.assign(variable, unsafe { self.peek(0).retain() }, size)
    }
}
