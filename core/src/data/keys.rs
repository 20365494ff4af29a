//! Recognises an object's shape from its keys, one key at a time.
//!
//! Each run of keys seen so far is a node of a tree. A node remembers which key followed it last
//! time, so a game that writes the same fields every tick costs one comparison per key.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexMap;

use super::text::{plain_prefix, same_bytes};

pub(super) type NodeId = u32;
/// The run of no keys. As a guess it means "none".
pub(super) const NO_KEYS: NodeId = 0;

#[derive(Default)]
pub(super) struct Node {
    parent: NodeId,
    key: Range<u32>,
    /// Whether the key stands in JSON text as it is, without escapes.
    plain: bool,
    pub key_count: u32,
    /// The key that last followed this one.
    next: NodeId,
    /// The key that followed before that, since the variants of a union take turns.
    earlier: NodeId,
    /// The first key of the last object inside this key's value.
    inner: NodeId,
    /// The tape that last used this run as a shape, and its shape number there.
    pub used: (u64, u32),
    pub shape: Option<Box<Shape>>,
}

pub(super) struct Shape {
    /// The key count, the end offset of each key, and the keys' bytes, as a tape holds them.
    pub text: Vec<u8>,
    /// For each member, which written value it takes. `None` when that is the written order.
    pub sources: Option<Vec<u32>>,
    pub has_lone_surrogate: bool,
}

pub(super) struct KeyTree {
    pub nodes: Vec<Node>,
    text: Vec<u8>,
    children: HashTable<NodeId>,
    // Seeded at random, since a policy's output chooses keys too.
    hasher: RandomState,
}

impl Default for KeyTree {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
            text: Vec::new(),
            children: HashTable::new(),
            hasher: RandomState::default(),
        }
    }
}

#[inline]
fn key_of<'a>(text: &'a [u8], node: &Node) -> &'a [u8] {
    &text[node.key.start as usize..node.key.end as usize]
}

impl KeyTree {
    pub fn key(&self, node: NodeId) -> &[u8] {
        key_of(&self.text, &self.nodes[node as usize])
    }

    /// Whether a writer may keep this tree for its next tape.
    pub fn is_small(&self) -> bool {
        self.nodes.len() <= 2048 && self.text.len() <= 32 << 10
    }

    /// The likely key after `node`, in an object that is the value of the key `outer`.
    #[inline]
    pub fn guess(&self, node: NodeId, outer: NodeId) -> Option<(NodeId, &[u8])> {
        let guess = if node == NO_KEYS {
            self.nodes[outer as usize].inner
        } else {
            self.nodes[node as usize].next
        };
        let guessed = &self.nodes[guess as usize];
        guessed.plain.then(|| (guess, key_of(&self.text, guessed)))
    }

    #[inline]
    pub fn follow(&mut self, node: NodeId, outer: NodeId, key: &[u8]) -> NodeId {
        match self.guess(node, outer) {
            Some((guess, guessed)) if same_bytes(guessed, key) => guess,
            _ => self.find_or_add(node, outer, key),
        }
    }

    fn find_or_add(&mut self, parent: NodeId, outer: NodeId, key: &[u8]) -> NodeId {
        let Node { next, earlier, .. } = self.nodes[parent as usize];
        if earlier != NO_KEYS && same_bytes(self.key(earlier), key) {
            let parent = &mut self.nodes[parent as usize];
            parent.next = earlier;
            parent.earlier = next;
            return earlier;
        }
        let Self {
            nodes,
            text,
            children,
            hasher,
        } = self;
        let identity = |id: &NodeId| {
            (
                nodes[*id as usize].parent,
                key_of(text, &nodes[*id as usize]),
            )
        };
        let found = children.entry(
            hasher.hash_one((parent, key)),
            |id| identity(id) == (parent, key),
            |id| hasher.hash_one(identity(id)),
        );
        let child = *found.or_insert(nodes.len() as NodeId).get();
        if child as usize == nodes.len() {
            let start = text.len() as u32;
            text.extend_from_slice(key);
            nodes.push(Node {
                parent,
                key: start..text.len() as u32,
                plain: plain_prefix(key) == key.len() && std::str::from_utf8(key).is_ok(),
                key_count: nodes[parent as usize].key_count + 1,
                ..Node::default()
            });
        }
        if parent == NO_KEYS {
            nodes[outer as usize].inner = child;
        } else {
            nodes[parent as usize].next = child;
            nodes[parent as usize].earlier = next;
        }
        child
    }

    /// Orders the keys that end in `last` as JavaScript does: array indices first and rising, then
    /// the rest as first written. A repeated key takes its last value.
    pub fn shape_of(&self, last: NodeId) -> Shape {
        let chain = std::iter::successors(Some(last), |id| Some(self.nodes[*id as usize].parent));
        let written: Vec<&[u8]> = chain
            .take_while(|id| *id != NO_KEYS)
            .map(|id| self.key(id))
            .collect();
        let mut members: IndexMap<&[u8], u32, RandomState> =
            written.iter().rev().copied().zip(0..).collect();
        members.sort_by_cached_key(|key, _| array_index(key).unwrap_or(u32::MAX));

        let mut text = Vec::from((members.len() as u32).to_le_bytes());
        let mut end = 0;
        for key in members.keys() {
            end += key.len() as u32;
            text.extend(end.to_le_bytes());
        }
        for key in members.keys() {
            text.extend_from_slice(key);
        }
        let as_written = members.values().copied().eq(0..written.len() as u32);
        Shape {
            text,
            sources: (!as_written).then(|| members.values().copied().collect()),
            has_lone_surrogate: members.keys().any(|key| std::str::from_utf8(key).is_err()),
        }
    }
}

fn array_index(key: &[u8]) -> Option<u32> {
    match key {
        [b'0'] | [b'1'..=b'9', ..] => std::str::from_utf8(key).ok()?.parse().ok(),
        _ => None,
    }
}
