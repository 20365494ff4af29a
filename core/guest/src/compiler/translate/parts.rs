//! Cuts a large function into parts, since the compiler's work grows faster than a wasm function does.
//!
//! Each part becomes a wasm function. One goes on in another by a tail call, with all values in the call's slots.

use alloc::vec;
use alloc::vec::Vec;

use super::flow::{Flow, Node};

/// What a block adds to its branches. It keeps the labels of a part within the host's limit on nesting.
const LABEL_SIZE: usize = 2;

pub struct Parts {
    nodes: Vec<Vec<Node>>,
    /// By block: the part that has it, if it can be reached by a tail call.
    entrances: Vec<Option<usize>>,
}

fn size_of(node: &Node, branches: &[usize]) -> usize {
    node.blocks()
        .iter()
        .map(|block| LABEL_SIZE + branches[*block])
        .sum()
}

/// Replaces each loop that is too large for a part by its nodes, and lists the heads of those loops.
fn open_loops(
    nodes: &[Node],
    branches: &[usize],
    part_size: usize,
    heads: &mut Vec<usize>,
) -> Vec<Node> {
    let mut opened = Vec::new();
    for node in nodes {
        match node {
            Node::Loop(head, body) if size_of(node, branches) > part_size => {
                heads.push(*head);
                opened.extend(open_loops(body, branches, part_size, heads));
            }
            _ => opened.push(node.clone()),
        }
    }
    opened
}

fn pack(nodes: Vec<Node>, branches: &[usize], part_size: usize) -> Vec<Vec<Node>> {
    let mut parts: Vec<Vec<Node>> = Vec::new();
    let mut filled = 0;
    for node in nodes {
        let size = size_of(&node, branches);
        match parts.last_mut() {
            Some(part) if filled + size <= part_size => {
                part.push(node);
                filled += size;
            }
            _ => {
                parts.push(vec![node]);
                filled = size;
            }
        }
    }
    parts
}

impl Parts {
    pub fn whole(nodes: Vec<Node>, flow: &Flow) -> Self {
        Self {
            nodes: vec![nodes],
            entrances: vec![None; flow.block_count()],
        }
    }

    /// `branches` has the count of each block. Only a single block can make a part larger than `part_size`.
    pub fn cut(nodes: &[Node], flow: &Flow, branches: &[usize], part_size: usize) -> Self {
        let mut heads = Vec::new();
        let nodes = pack(
            open_loops(nodes, branches, part_size, &mut heads),
            branches,
            part_size,
        );
        let mut part_of = vec![0; flow.block_count()];
        for (part, nodes) in nodes.iter().enumerate() {
            nodes
                .iter()
                .flat_map(Node::blocks)
                .for_each(|block| part_of[block] = part);
        }
        let entrance = |(block, part): (usize, &usize)| {
            let comes_from_outside = flow
                .predecessors(block)
                .iter()
                .any(|from| part_of[*from] != *part);
            (comes_from_outside || heads.contains(&block)).then_some(*part)
        };
        Self {
            entrances: part_of.iter().enumerate().map(entrance).collect(),
            nodes,
        }
    }

    pub fn nodes(&self) -> &[Vec<Node>] {
        &self.nodes
    }

    /// The part that has `block`, if that can be reached by a tail call.
    pub fn entered_at(&self, block: usize) -> Option<usize> {
        self.entrances[block]
    }
}
