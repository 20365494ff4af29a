//! The frontmatter of a `SKILL.md` as JSON. Clients compare it with their own reading of the YAML.

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

/// `None` unless it is a YAML mapping. The manifest has checked that the file opens with a fence.
pub(super) fn read(file: &str) -> Option<Value> {
    let block: String = file
        .split_inclusive('\n')
        .skip(1)
        .take_while(|line| line.trim_end() != "---")
        .collect();
    YamlLoader::load_from_str(&block)
        .ok()?
        .first()
        .map(to_json)
        .filter(Value::is_object)
}

fn to_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) => text.as_str().into(),
        Yaml::Integer(number) => (*number).into(),
        Yaml::Real(_) => yaml.as_f64().into(),
        Yaml::Boolean(flag) => (*flag).into(),
        Yaml::Array(items) => items.iter().map(to_json).collect(),
        Yaml::Hash(members) => {
            let name = |key: &Yaml| {
                key.as_str()
                    .map_or_else(|| to_json(key).to_string(), str::to_owned)
            };
            members
                .iter()
                .map(|(key, value)| (name(key), to_json(value)))
                .collect()
        }
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    }
}
