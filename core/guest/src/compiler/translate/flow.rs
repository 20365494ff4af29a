//! Cuts a function into basic blocks, and nests those into the loops that wasm needs.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::compiler::bytecode::Instruction;

/// A longer run of instructions is cut, so that a function can be cut there too.
const MAX_BLOCK_INSTRUCTIONS: usize = 200;

/// Every jump goes to a later node, or to the start of a loop around it.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Block(usize),
    /// Its first node is the block at which it starts.
    Loop(usize, Vec<Node>),
}

impl Node {
    pub fn first_block(&self) -> usize {
        let (Self::Block(block) | Self::Loop(block, _)) = self;
        *block
    }

    pub fn blocks(&self) -> Vec<usize> {
        match self {
            Self::Block(block) => vec![*block],
            Self::Loop(_, body) => body.iter().flat_map(Self::blocks).collect(),
        }
    }
}

pub struct Flow {
    /// The offset at which each block starts.
    starts: Vec<usize>,
    /// Each block's instructions.
    ranges: Vec<Range<usize>>,
    /// Of the blocks that can be reached.
    predecessors: Vec<Vec<usize>>,
    /// Those blocks, each before all that only it leads to.
    order: Vec<usize>,
}

impl Flow {
    pub fn of(instructions: &[Instruction]) -> Self {
        let cuts = instructions.iter().step_by(MAX_BLOCK_INSTRUCTIONS);
        let mut starts: Vec<usize> = cuts.map(|instruction| instruction.offset).collect();
        for instruction in instructions {
            if let [Some(target), _] = instruction.successors() {
                starts.extend([target, instruction.end]);
            } else if instruction.successors() == [None, None] {
                starts.push(instruction.end);
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let index_at =
            |offset| instructions.partition_point(|instruction| instruction.offset < offset);
        let ends = starts
            .iter()
            .skip(1)
            .map(|end| index_at(*end))
            .chain([instructions.len()]);
        let ranges = starts
            .iter()
            .zip(ends)
            .map(|(start, end)| index_at(*start)..end)
            .collect();
        let mut flow = Self {
            predecessors: vec![Vec::new(); starts.len()],
            starts,
            ranges,
            order: Vec::new(),
        };
        flow.search(instructions, 0);
        flow.order.reverse();
        flow
    }

    fn search(&mut self, instructions: &[Instruction], block: usize) {
        let last = &instructions[self.ranges[block].end - 1];
        for offset in last.successors().into_iter().flatten() {
            let next = self.block_at(offset);
            self.predecessors[next].push(block);
            if next != 0 && self.predecessors[next].len() == 1 {
                self.search(instructions, next);
            }
        }
        self.order.push(block);
    }

    pub fn block_count(&self) -> usize {
        self.starts.len()
    }

    pub fn block_at(&self, offset: usize) -> usize {
        self.starts
            .binary_search(&offset)
            .expect("a block starts at every target")
    }

    pub fn instructions_of(&self, block: usize) -> Range<usize> {
        self.ranges[block].clone()
    }

    pub fn start_of(&self, block: usize) -> usize {
        self.starts[block]
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    /// Whether there is more than one way into it.
    pub fn is_meeting(&self, block: usize) -> bool {
        self.predecessors[block].len() + usize::from(block == 0) > 1
    }

    /// There is none if a loop has two entrances.
    pub fn nest(&self) -> Option<Vec<Node>> {
        let mut ranks = vec![0; self.block_count()];
        self.order
            .iter()
            .enumerate()
            .for_each(|(rank, block)| ranks[*block] = rank);
        self.nest_blocks(&self.order, &ranks, None)
    }

    fn nest_blocks(
        &self,
        blocks: &[usize],
        ranks: &[usize],
        own_head: Option<usize>,
    ) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        let mut is_placed = vec![false; self.block_count()];
        for &block in blocks {
            let is_head = self.predecessors[block]
                .iter()
                .any(|from| ranks[*from] >= ranks[block]);
            if is_placed[block] {
                continue;
            } else if !is_head || own_head == Some(block) {
                nodes.push(Node::Block(block));
                continue;
            }
            let body = self.loop_at(block, ranks)?;
            body.iter().for_each(|inner| is_placed[*inner] = true);
            nodes.push(Node::Loop(
                block,
                self.nest_blocks(&body, ranks, Some(block))?,
            ));
        }
        Some(nodes)
    }

    /// The blocks from which `head` is reached again, in order.
    fn loop_at(&self, head: usize, ranks: &[usize]) -> Option<Vec<usize>> {
        let mut is_inside = vec![false; self.block_count()];
        is_inside[head] = true;
        let mut pending: Vec<usize> = self.predecessors[head].clone();
        pending.retain(|from| ranks[*from] >= ranks[head]);
        while let Some(block) = pending.pop() {
            if ranks[block] < ranks[head] {
                return None;
            } else if !core::mem::replace(&mut is_inside[block], true) {
                pending.extend(&self.predecessors[block]);
            }
        }
        Some(
            self.order
                .iter()
                .copied()
                .filter(|block| is_inside[*block])
                .collect(),
        )
    }
}
