//! Writes out the defaults that a manifest was read with.

use serde_json::{Value, json};

use super::{Control, Manifest, Names};
use crate::schema::export::number;

impl Manifest {
    /// [`Self::json`] with each default written out. Docs and `event` have none, and stay absent.
    ///
    /// It is the same for two manifests that differ only in which defaults they write.
    pub fn complete_json(&self) -> Value {
        let mut json = self.json.clone();
        let one_of = |names: &Names| json!({"t": "enum", "values": Vec::from_iter(names)});
        let members = json!({
            "version": self.version,
            "title": self.title,
            "tickRate": number(self.tick_rate),
            "roles": one_of(&self.roles),
            "errors": one_of(&self.errors),
            "opponents": one_of(&self.opponents),
            "roleDocs": {},
            "topics": {},
            "view": self.view.to_json(),
            "report": self.report.to_json(),
            "directive": self.directive.to_json(),
            "skills": [],
        });
        add_absent(&mut json, members);
        // An empty list of levels stands for the default one.
        json["opponents"]["values"] = json!(Vec::from_iter(&self.opponents));
        json["control"] = self.complete_control();
        for (kind, intent) in &self.intents {
            self.complete_sendable(&mut json["intents"][kind], &intent.roles);
        }
        for (name, kind) in self.signals.iter().flat_map(|signals| &signals.kinds) {
            self.complete_sendable(&mut json["signals"]["kinds"][name], &kind.roles);
        }
        json
    }

    /// The member `control` of [`Self::complete_json`].
    pub(crate) fn complete_control(&self) -> Value {
        let mut control = self.json["control"].clone();
        for (name, limits) in limits_by_mode(&self.control) {
            if let Some(limits) = limits {
                add_absent(&mut control[name], limits);
            }
        }
        control
    }

    fn complete_sendable(&self, written: &mut Value, roles: &[usize]) {
        let roles = Vec::from_iter(roles.iter().map(|role| &self.roles[*role]));
        add_absent(written, json!({"roles": roles, "params": {}}));
    }
}

/// The limits that have a default, for each mode that has any. `None` if the game lacks the mode.
fn limits_by_mode(control: &Control) -> [(&'static str, Option<Value>); 7] {
    let intents = control.intents;
    let intents = json!({"perSecond": number(intents.per_second), "burst": intents.burst});
    let sequence = control.sequence.map(|mode| {
        json!({
            "maxSteps": mode.max_steps,
            "maxTicksAhead": mode.max_ticks_ahead,
            "minSpacingTicks": mode.min_spacing_ticks,
        })
    });
    let policy = control.policy.as_ref().map(|limits| {
        let mut json = json!(limits);
        json["hz"] = number(limits.hz);
        json
    });
    let stream = control
        .stream
        .map(|mode| json!({"maxHz": number(mode.max_hz), "intentsPerTick": mode.intents_per_tick}));
    let practice = control
        .practice
        .map(|limits| json!({"maxTicks": limits.max_ticks, "concurrent": limits.concurrent, "maxGames": limits.max_games}));
    let pool = control
        .pool
        .map(|mode| json!({"maxPublishedPerPrincipal": mode.max_published_per_principal}));
    let chat = control.chat.as_ref().map(
        |mode| json!({"maxTellChars": mode.max_tell_chars, "maxSayChars": mode.max_say_chars}),
    );
    [
        ("intents", Some(intents)),
        ("sequence", sequence),
        ("policy", policy),
        ("stream", stream),
        ("practice", practice),
        ("pool", pool),
        ("chat", chat),
    ]
}

/// Gives `object` those of `members` that it lacks. No member of a valid manifest is `null`.
fn add_absent(object: &mut Value, members: Value) {
    let Value::Object(members) = members else {
        return;
    };
    for (name, member) in members {
        if object.get(&name).is_none() {
            object[name] = member;
        }
    }
}
