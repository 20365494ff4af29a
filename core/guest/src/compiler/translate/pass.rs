//! Writes a function's code once, block by block.
//!
//! Where paths meet, only what holds on all of them is known. Writing the code finds that out, so the caller
//! writes it again until nothing changes.

use alloc::vec;
use alloc::vec::Vec;

use super::code::Label;
use super::emitter::Emitter;
use super::flow::{Flow, Node};
use super::parts::Parts;
use super::state::State;
use crate::compiler::bytecode::{Instruction, Op};

/// What lasts from pass to pass.
pub struct Knowledge {
    /// The state at the start of each block.
    entries: Vec<Option<State>>,
    /// The count of branches in each block's code.
    branches: Vec<usize>,
    has_changed: bool,
}

impl Knowledge {
    pub fn new(flow: &Flow) -> Self {
        Self {
            entries: vec![None; flow.block_count()],
            branches: vec![0; flow.block_count()],
            has_changed: false,
        }
    }

    pub fn branches(&self) -> &[usize] {
        &self.branches
    }

    /// Whether code that was written since the last such question rests on what no longer holds.
    pub fn take_change(&mut self) -> bool {
        core::mem::take(&mut self.has_changed)
    }
}

/// A function's instructions, and the wasm functions among which they are shared out.
pub struct Layout<'a> {
    pub instructions: &'a [Instruction],
    pub flow: &'a Flow,
    pub parts: &'a Parts,
    /// The index in the module of each part.
    pub indices: Vec<u32>,
}

struct Pass<'a, 'b> {
    emitter: &'b mut Emitter<'a>,
    layout: &'b Layout<'b>,
    known: &'b mut Knowledge,
    /// By block, the label that leads there from the code that is being written.
    labels: Vec<Option<Label>>,
}

pub fn write_part(
    part: usize,
    emitter: &mut Emitter<'_>,
    layout: &Layout<'_>,
    known: &mut Knowledge,
) {
    let nodes = &layout.parts.nodes()[part];
    let mut pass = Pass {
        emitter,
        layout,
        known,
        labels: vec![None; layout.flow.block_count()],
    };
    pass.open_labels(nodes);
    for block in nodes.iter().map(Node::first_block) {
        if layout.parts.entered_at(block).is_some() {
            pass.write_entrance(block);
        }
    }
    if part == 0 {
        pass.emitter.begin_function();
        pass.emitter.require_native_stack(layout.instructions.len());
        pass.jump(0);
    }
    pass.write_labelled(nodes);
}

impl Pass<'_, '_> {
    fn open_labels(&mut self, nodes: &[Node]) {
        for node in nodes.iter().rev() {
            self.labels[node.first_block()] = Some(self.emitter.code.begin_block());
        }
    }

    fn write_labelled(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.emitter.code.end();
            self.labels[node.first_block()] = None;
            match node {
                Node::Block(block) => self.write_block(*block),
                Node::Loop(head, body) => self.write_loop(*head, &body[1..]),
            }
        }
    }

    fn write_loop(&mut self, head: usize, rest: &[Node]) {
        self.labels[head] = Some(self.emitter.code.begin_loop());
        // A time-out in a loop that calls nothing has no other place.
        self.emitter.note_place(self.place_of(head));
        self.open_labels(rest);
        self.write_block(head);
        self.write_labelled(rest);
        self.emitter.code.end();
        self.labels[head] = None;
    }

    /// It is never 0, which is the place of a call that has just begun.
    fn place_of(&self, block: usize) -> usize {
        self.layout.flow.start_of(block) + 1
    }

    /// A tail call names its block by the place that it has noted.
    fn write_entrance(&mut self, block: usize) {
        let Some(state) = self.known.entries[block].clone() else {
            return;
        };
        self.emitter.begin_if_at(self.place_of(block));
        self.emitter.load_variables(&state);
        self.emitter
            .code
            .jump(self.labels[block].expect("its label is open"));
        self.emitter.code.end();
    }

    /// Whether it starts with all its operands in their slots.
    fn is_meeting(&self, block: usize) -> bool {
        self.layout.flow.is_meeting(block) || self.layout.parts.entered_at(block).is_some()
    }

    fn write_block(&mut self, block: usize) {
        let is_meeting = self.is_meeting(block);
        let entry = &mut self.known.entries[block];
        let Some(state) = (if is_meeting {
            entry.clone()
        } else {
            entry.take()
        }) else {
            self.emitter.op().unreachable();
            return;
        };
        self.emitter.state = state;
        let branches_before = self.emitter.code.branches();
        let instructions = &self.layout.instructions[self.layout.flow.instructions_of(block)];
        if instructions
            .iter()
            .all(|instruction| self.emitter.emit(*instruction))
        {
            self.write_jumps(instructions[instructions.len() - 1]);
        }
        self.known.branches[block] = self.emitter.code.branches() - branches_before;
    }

    fn write_jumps(&mut self, last: Instruction) {
        match last.op {
            Op::Jump(target) => self.jump(target),
            Op::Branch { when, target } => {
                let truth = self.emitter.pop_truth();
                let state = self.emitter.state.clone();
                self.emitter.op().local_get(truth);
                self.emitter.code.begin_if();
                self.jump(if when { target } else { last.end });
                self.emitter.code.end();
                self.emitter.state = state;
                self.jump(if when { last.end } else { target });
            }
            _ => self.jump(last.end),
        }
    }

    fn jump(&mut self, offset: usize) {
        let block = self.layout.flow.block_at(offset);
        self.arrive_at(block);
        if let Some(label) = self.labels[block] {
            return self.emitter.code.jump(label);
        }
        let part = self
            .layout
            .parts
            .entered_at(block)
            .expect("a block without a label is an entrance");
        self.emitter
            .go_on_in(self.layout.indices[part], self.place_of(block));
    }

    fn arrive_at(&mut self, block: usize) {
        if !self.is_meeting(block) {
            self.known.entries[block] = Some(self.emitter.state.clone());
            return;
        }
        (0..self.emitter.state.operands.len())
            .for_each(|position| self.emitter.settle_operand(position));
        let state = &self.emitter.state;
        let known = self.known.entries[block].as_ref();
        let joined = known.unwrap_or(state).join(state);
        // The code of an entrance is written first in its part, and only for a block with a state.
        let is_entrance = self.layout.parts.entered_at(block).is_some();
        self.known.has_changed |= known.map_or(is_entrance, |known| *known != joined);
        self.emitter.conform_variables(&joined);
        self.known.entries[block] = Some(joined);
    }
}
