//! A mutator that keeps JSON well formed, so that inputs get past the grammar to the rules behind it.

use std::hash::{DefaultHasher, Hash, Hasher};

use libfuzzer_sys::{fuzz_mutator, fuzzer_mutate};
use serde_json::Value as Json;

const EDGES: &str = r#"[null, true, "", "\u0000", "é😀", "__proto__", [], {}, 0, -0.0, 1, -1, 0.5, 1e-300,
    1e300, 255, 65536, 2147483647, -2147483648, 4294967296, 9007199254740991, 18446744073709551615]"#;

struct Dice(DefaultHasher);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        bound.hash(&mut self.0);
        self.0.finish() as usize % bound
    }

    /// Goes down from `json`, most often to a leaf.
    fn node<'a>(&mut self, json: &'a mut Json) -> &'a mut Json {
        let len = json
            .as_array()
            .map(Vec::len)
            .or(json.as_object().map(|object| object.len()));
        let Some(len @ 1..) = len.filter(|_| self.below(6) > 0) else {
            return json;
        };
        let index = self.below(len);
        match json {
            Json::Array(items) => self.node(&mut items[index]),
            Json::Object(members) => self.node(members.values_mut().nth(index).unwrap()),
            _ => unreachable!(),
        }
    }
}

fn mutate_text(text: &str) -> String {
    let mut bytes = [text.as_bytes(), &[0; 32]].concat();
    let len = fuzzer_mutate(&mut bytes, text.len(), text.len() + 32);
    String::from_utf8_lossy(&bytes[..len]).into()
}

fn mutate(json: &mut Json, dice: &mut Dice) {
    let other = dice.node(json).clone();
    match (dice.node(json), dice.below(5)) {
        (Json::String(text), 0..=2) => *text = mutate_text(text),
        (Json::Array(items), 0) if !items.is_empty() => _ = items.remove(dice.below(items.len())),
        (Json::Array(items), 1 | 2) if !items.is_empty() => {
            items.insert(
                dice.below(items.len() + 1),
                items[dice.below(items.len())].clone(),
            );
        }
        (Json::Object(members), choice @ 0..=2) if !members.is_empty() => {
            let key = members
                .keys()
                .nth(dice.below(members.len()))
                .unwrap()
                .clone();
            match choice {
                0 => members.remove(&key),
                1 => members.insert(mutate_text(&key), members[&key].clone()),
                _ => members.insert(mutate_text(&key), other),
            };
        }
        (node, 3) => *node = other,
        (node, _) => {
            let mut edges: Vec<Json> = serde_json::from_str(EDGES).unwrap();
            *node = edges.swap_remove(dice.below(edges.len()));
        }
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut dice = Dice(DefaultHasher::new());
    seed.hash(&mut dice.0);
    if dice.below(3) > 0
        && let Ok(mut json) = serde_json::from_slice(&data[..size])
    {
        mutate(&mut json, &mut dice);
        let text = json.to_string();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
});
