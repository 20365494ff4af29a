//! Observations cut by field and into pages.

use std::collections::HashMap;
use std::sync::LazyLock;

use playerthree::data::Tape;
use playerthree::guide::{ObservationPage, observation_pages, select_fields};
use playerthree::manifest::Manifest;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::games::*;

static GAME: LazyLock<Manifest> = LazyLock::new(|| parse(&example()));

fn paged(observation: &Value, accompanying: usize) -> Option<Vec<ObservationPage>> {
    observation_pages(&GAME, Tape::of(observation).root(), accompanying)
}

fn units(page: &ObservationPage) -> usize {
    [&page.observation]
        .into_iter()
        .chain(&page.items)
        .map(|tape| units_of(&tape.root().to_json()))
        .sum()
}

/// Puts the pages together as an agent would, from their `items` alone.
fn rejoin(pages: &[ObservationPage]) -> Value {
    let mut whole = Value::Null;
    let mut lengths = HashMap::new();
    for page in pages {
        let items = json_of(&page.items);
        merge(&mut whole, json_of(&page.observation), "", &items);
        lengths.extend(
            items
                .as_object()
                .into_iter()
                .flatten()
                .map(|(path, range)| (path.clone(), range.clone())),
        );
    }
    assert!(lengths.values().all(|range| range["to"] == range["of"]));
    whole
}

fn merge(whole: &mut Value, part: Value, path: &str, items: &Value) {
    let within = |step: &str| {
        if path.is_empty() {
            step.to_owned()
        } else {
            format!("{path}.{step}")
        }
    };
    match part {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                merge(&mut whole[&key], member, &within(&key), items);
            }
        }
        Value::Array(list) if let Some(range) = items.get(path) => {
            let [from, to, of] =
                ["from", "to", "of"].map(|end| range[end].as_u64().unwrap() as usize);
            assert_eq!(list.len(), to - from);
            if whole.is_null() {
                *whole = vec![Value::Null; of].into();
            }
            for (index, item) in (from..).zip(list) {
                merge(&mut whole[index], item, &within(&index.to_string()), items);
            }
        }
        leaf => assert_eq!(
            std::mem::replace(whole, leaf),
            Value::Null,
            "{path} came twice"
        ),
    }
}

#[test]
fn fields_keep_only_what_is_named() {
    let selected = |value: Value| {
        json_of(&select_fields(
            Tape::of(&value).root(),
            &["c", "a", "absent"],
        ))
    };
    assert_eq!(
        selected(json!({"a": 1, "b": 2, "c": {"b": 3}})),
        json!({"a": 1, "c": {"b": 3}})
    );
    assert_eq!(selected(json!([1])), json!([1]));
}

#[test]
fn what_fits_exactly_is_not_paged() {
    let observation = json!(["😀".repeat(5000), "a".repeat(11_993)]);
    assert!(paged(&observation, 0).is_none());
    assert_eq!(paged(&observation, 1).unwrap().len(), 2);
}

#[test]
fn members_follow_the_schema_and_lists_split_between_items() {
    let unit = json!({"note": "a".repeat(988)});
    let observation = json!({"events": [1], "units": vec![unit; 30], "tick": 7});
    let pages = paged(&observation, 0).unwrap();
    let keys = |page: &ObservationPage| {
        Vec::from_iter(
            json_of(&page.observation)
                .as_object()
                .unwrap()
                .keys()
                .cloned(),
        )
    };
    assert_eq!(
        Vec::from_iter(pages.iter().map(keys)),
        [["tick", "units"], ["units", "events"]]
    );
    assert_eq!(
        json_of(&pages[0].items),
        json!({"units": {"from": 0, "to": 21, "of": 30}})
    );
    assert_eq!(
        json_of(&pages[1].items),
        json!({"units": {"from": 21, "to": 30, "of": 30}})
    );
}

#[test]
fn a_leaf_that_is_too_long_has_a_page_to_itself() {
    let observation = json!({"a": 1, "b": ["x".repeat(30_000)], "c": 2});
    let pages = paged(&observation, 0).unwrap();
    assert_eq!((pages.len(), rejoin(&pages)), (3, observation));
    assert!(paged(&json!("x".repeat(30_000)), 0).is_none());
}

#[test]
fn a_long_accompaniment_empties_only_the_first_page() {
    let observation = json!(vec![12_345; 2000]);
    let pages = paged(&observation, 50_000).unwrap();
    assert_eq!(
        (json_of(&pages[0].observation), pages.len()),
        (json!([]), 5)
    );
    assert_eq!(rejoin(&pages), observation);
}

fn any_observation() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i32>().prop_map(Value::from),
        ("[a\"😀]", 0..1500_usize).prop_map(|(character, count)| character.repeat(count).into()),
        (0..3000_i32).prop_map(|count| (0..count).collect()),
    ];
    let tree = leaf.prop_recursive(4, 60, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,48}", inner, 0..6).prop_map(Value::from_iter),
        ]
    });
    prop::collection::vec(tree, 1..4).prop_map(|trees| json!({"world": trees}))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn pages_fit_and_rejoin_to_the_whole(observation in any_observation(), accompanying in 0..18_000_usize) {
        let room = 22_000 - accompanying;
        let pages = paged(&observation, accompanying);
        prop_assert_eq!(pages.is_none(), units_of(&observation.to_string()) <= room);
        if let Some(pages) = pages {
            prop_assert!(pages.iter().all(|page| units(page) <= room));
            prop_assert!(rejoin(&pages) == observation);
        }
    }
}
