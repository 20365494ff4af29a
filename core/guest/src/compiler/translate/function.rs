//! Translates one function, into one wasm function or several.

use alloc::vec;
use alloc::vec::Vec;

use wasm_encoder::{BranchHint, Function};

use super::callees::Callees;
use super::emitter::Emitter;
use super::flow::Flow;
use super::parts::Parts;
use super::pass::{Knowledge, Layout, write_part};
use crate::compiler::bytecode::decode;
use crate::compiler::helpers::Reason;
use crate::compiler::plan::{Planned, Style};

// These keep a wasm function well within the host's limits on the compiler's work.
const MAX_WORK: usize = 500_000;
const MAX_NESTING: usize = 900;
/// Usually each level of loops takes one more. The host has no time for a function that needs very many.
const MAX_PASSES: usize = 16;
/// A function with more branches is cut into parts.
const PART_BRANCHES: usize = 1500;
/// The style that makes guards fail also cuts small functions, so that tests meet many cuts.
const TESTING_PART_BRANCHES: usize = 100;

/// One wasm function.
pub struct Translated {
    pub body: Function,
    pub hints: Vec<BranchHint>,
    /// About what it costs to compile, in the host's units.
    pub work: usize,
}

/// Where a function's wasm functions go in the module.
#[derive(Clone, Copy)]
pub struct Indices {
    pub first: u32,
    /// Any more follow this one.
    pub second: u32,
}

/// There is none if the host would refuse it.
fn finish(mut emitter: Emitter<'_>) -> Option<Translated> {
    emitter.end_function();
    let (branches, nesting) = (emitter.code.branches(), emitter.code.deepest_nesting());
    let (body, hints) = emitter.code.finish(emitter.locals.types());
    let work = 2 * body.byte_len()
        + branches * (20 + emitter.locals.types().len())
        + branches * branches / 50;
    (work <= MAX_WORK && nesting <= MAX_NESTING).then_some(Translated { body, hints, work })
}

/// There is none for a function that is too intricate.
pub fn translate(
    function: Planned,
    callees: &Callees,
    style: Style,
    indices: Indices,
) -> Option<Vec<Translated>> {
    let instructions = decode(
        function.code(),
        function.header().shape.argument_count.into(),
    );
    let flow = Flow::of(&instructions);
    let nodes = flow.nest()?;
    let mut known = Knowledge::new(&flow);
    let write = |parts: &Parts, known: &mut Knowledge| {
        let count = parts.nodes().len();
        let indices = [indices.first]
            .into_iter()
            .chain(indices.second..)
            .take(count)
            .collect();
        let layout = Layout {
            instructions: &instructions,
            flow: &flow,
            parts,
            indices,
        };
        for _ in 0..MAX_PASSES {
            let mut emitters: Vec<_> = (0..count)
                .map(|_| Emitter::new(function, callees, style))
                .collect();
            for (part, emitter) in emitters.iter_mut().enumerate() {
                write_part(part, emitter, &layout, known);
            }
            if !known.take_change() {
                return Some(emitters);
            }
        }
        None
    };
    let mut emitters = write(&Parts::whole(nodes.clone(), &flow), &mut known)?;
    let part_size = if style == Style::Failing {
        TESTING_PART_BRANCHES
    } else {
        PART_BRANCHES
    };
    let code = &emitters[0].code;
    if code.branches() > part_size || code.deepest_nesting() > MAX_NESTING {
        emitters = write(
            &Parts::cut(&nodes, &flow, known.branches(), part_size),
            &mut known,
        )?;
    }
    emitters.into_iter().map(finish).collect()
}

/// A function that leaves all to the interpreter.
pub fn untranslated(function: Planned, callees: &Callees) -> Vec<Translated> {
    let mut emitter = Emitter::new(function, callees, Style::Usual);
    emitter.begin_function();
    emitter.leave(0, Reason::Untranslated);
    vec![finish(emitter).expect("it is small")]
}
