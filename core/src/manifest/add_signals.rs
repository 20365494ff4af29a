//! Adds the generated signal members to a manifest that is written as plain JSON.

use serde_json::Value;

use super::{Manifest, SIGNALS_FIELD, signal_schemas};
use crate::schema::Faults;
use crate::schema::parse::read_json;

impl Manifest {
    /// As [`Self::parse`], for a manifest that declares `signals` and leaves out what is generated
    /// from them: two intents, and a member of the observation and of the view.
    pub fn parse_adding_signals(text: &str) -> Result<Self, Faults> {
        read_json(text, Self::from_json_adding_signals)
    }

    fn from_json_adding_signals(mut json: Value) -> Result<Self, Faults> {
        if json.get(SIGNALS_FIELD).is_some()
            // Faults in these parts are reported with all the others below.
            && let Ok(generated) = signal_schemas(&json["roles"]["values"], &json[SIGNALS_FIELD], &json["control"][SIGNALS_FIELD])
        {
            let intents = generated["intents"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(kind, intent)| ("/intents", kind.as_str(), intent));
            let fields = [
                (
                    "/observation/fields",
                    SIGNALS_FIELD,
                    &generated["observation"],
                ),
                ("/view/fields", SIGNALS_FIELD, &generated["view"]),
            ];
            for (place, key, member) in intents.chain(fields) {
                if let Some(members) = json.pointer_mut(place).and_then(Value::as_object_mut) {
                    members.entry(key).or_insert_with(|| member.clone());
                }
            }
        }
        Self::from_json(json)
    }
}
