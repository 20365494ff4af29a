//! One function's record, and the breakpoints with which the interpreter fills it.
//!
//! A breakpoint takes the place of a site's opcode until the site has been seen often enough. So recording
//! costs a fixed amount for each site, however long a loop runs.

use core::slice;

use super::space;
use crate::compiler::bytecode::{Instruction, Op, instructions};
use crate::compiler::plan::{FunctionHeader, MAX_VARIABLES, Planned};
use crate::compiler::site::{Case, Site};
use crate::internals::{Bytecode, FlatString, op};

pub const BREAKPOINT: u8 = op::INVALID;
/// With its sites, a larger function would not fit in a plan.
const MAX_CODE_BYTES: usize = 24 << 10;
/// A `Position` could not count many more.
const MAX_OPERANDS: u16 = 4096;

/// The count of each site's samples follows it, and then the function as a plan would have it.
#[repr(C, align(8))]
pub struct Record {
    function: Planned,
    /// The most samples that one of its sites has had.
    heat: u16,
    /// How often the code of `exits_generation` has had to leave it to the interpreter.
    exits: u32,
    exits_generation: u32,
    /// A plan had no room for it.
    is_left_out: bool,
}

/// What is known of a site before it runs.
fn new_site(instruction: &Instruction, bytecode: &Bytecode) -> Site {
    let mut site = Site::at(instruction.offset);
    match instruction.op {
        Op::PushConstant(index) => {
            let constant = bytecode.constant(index);
            site.note_case(constant.as_number().map(|_| Case::Number(constant)));
        }
        Op::PushAtom(atom) => {
            // SAFETY: the bytecode keeps its atoms alive.
            let string = unsafe { FlatString::of_atom(atom) };
            site.note_case(string.map(|_| Case::Usual));
        }
        _ => {}
    }
    site
}

impl Record {
    pub fn of_number(number: u16) -> Option<&'static mut Self> {
        // SAFETY: the entry is null, or was set by `create`. No caller keeps the reference while JS runs.
        unsafe { space::entry(number)?.record.get().cast::<Self>().as_mut() }
    }

    /// There is none for a function that is too large, or once the space is full.
    pub fn create(bytecode: &mut Bytecode) -> Option<&'static mut Self> {
        let (entry, shape, code) = (
            space::entry(bytecode.number())?,
            bytecode.shape(),
            bytecode.unmarked_code(),
        );
        if code.len() > MAX_CODE_BYTES
            || shape.variable_count() > MAX_VARIABLES
            || shape.stack_size > MAX_OPERANDS
        {
            return None;
        }
        let sites = instructions(code, shape.argument_count.into()).filter(Instruction::is_site);
        let mut header = FunctionHeader {
            shape,
            number: bytecode.number(),
            site_count: sites.clone().count() as u16,
            code_bytes: code.len() as u16,
            is_called_directly: instructions(code, 0)
                .all(|instruction| instruction.op != Op::ReadArguments),
            captured: [0; _],
        };
        for variable in
            (0..shape.variable_count()).filter(|variable| bytecode.is_captured(*variable))
        {
            header.captured[variable / 64] |= 1 << (variable % 64);
        }
        let own_bytes =
            size_of::<Self>() + (2 * usize::from(header.site_count)).next_multiple_of(8);
        let start = space::with_record_room(|room| room.take(own_bytes + header.bytes()))?;
        let sites = sites.map(|site| new_site(&site, bytecode));
        // SAFETY: the place is large enough, lasts, and starts as zeros.
        unsafe {
            let function = space::with_record_room(|room| {
                Planned::write(room, start.add(own_bytes), header, code, sites)
            });
            bytecode.set_unmarked_code(function.code_start());
            start.cast::<Self>().write(Self {
                function,
                heat: 0,
                exits: 0,
                exits_generation: 0,
                is_left_out: false,
            });
        }
        entry.record.set(start);
        Self::of_number(header.number)
    }

    pub fn function(&self) -> Planned {
        self.function
    }

    pub fn update_site(&mut self, index: usize, change: impl FnOnce(&mut Site)) {
        // SAFETY: `create` wrote the function in that room.
        space::with_record_room(|room| unsafe { self.function.update_site(room, index, change) });
    }

    pub fn heat(&self) -> u16 {
        self.heat
    }

    pub fn is_left_out(&self) -> bool {
        self.is_left_out
    }

    pub fn leave_out(&mut self) {
        self.is_left_out = true;
    }

    fn samples(&mut self) -> &mut [u16] {
        let first = (&raw mut *self).wrapping_add(1).cast();
        // SAFETY: `create` made room for them.
        unsafe { slice::from_raw_parts_mut(first, self.function.stored_sites().len()) }
    }

    /// Sets a breakpoint on each site that has had fewer samples than `wanted`.
    pub fn set_breakpoints(&mut self, bytecode: &mut Bytecode, wanted: u16) {
        let function = self.function;
        for (site, samples) in function.stored_sites().iter().zip(self.samples()) {
            if *samples < wanted {
                bytecode.set_opcode(site.offset(), BREAKPOINT);
            }
        }
    }

    pub fn forget_sample_counts(&mut self) {
        self.samples().fill(0);
    }

    /// Gives the site's count.
    pub fn count_sample(&mut self, site: usize) -> u16 {
        let samples = self.samples()[site].saturating_add(1);
        self.samples()[site] = samples;
        self.heat = self.heat.max(samples);
        samples
    }

    /// Gives the generation's count.
    pub fn count_exit(&mut self, generation: u32) -> u32 {
        self.exits = self.exits_in(generation).saturating_add(1);
        self.exits_generation = generation;
        self.exits
    }

    pub fn exits_in(&self, generation: u32) -> u32 {
        if self.exits_generation == generation {
            self.exits
        } else {
            0
        }
    }
}
