//! The JSON Schema of a manifest, for editors.
//!
//! It gives the members, their types and their help. The reader stays the judge of ranges and of the
//! rules between members, so that this never refuses a manifest which that accepts.

use serde_json::{Map, Value, json};

use super::POLICY_RUNTIMES;

/// Each member has a name, with `?` if it is optional, a schema and its help.
fn object(members: &[(&str, Value, &str)]) -> Value {
    let described = members.iter().map(|(name, schema, help)| {
        let mut schema = schema.clone();
        schema["description"] = json!(help);
        (name.trim_end_matches('?').to_owned(), schema)
    });
    let required: Vec<_> = members
        .iter()
        .map(|(name, ..)| name)
        .filter(|name| !name.ends_with('?'))
        .collect();
    json!({
        "type": "object",
        "properties": described.collect::<Map<_, _>>(),
        "required": required,
        "patternProperties": { "^(x-|\\$schema$)": {} },
        "additionalProperties": false,
    })
}

fn of(kind: &str) -> Value {
    json!({ "type": kind })
}

fn list(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

fn map(value: Value) -> Value {
    json!({ "type": "object", "patternProperties": { "^(x-|\\$schema$)": {} }, "additionalProperties": value })
}

fn node() -> Value {
    json!({ "$ref": "#/$defs/node" })
}

fn node_definition() -> Value {
    let bounds = |kind| {
        [
            ("min", of(kind), "The least value."),
            ("max", of(kind), "The greatest value."),
        ]
    };
    let kinds: [(&str, Vec<_>); 11] = [
        (
            "enum",
            vec![("values", list(of("string")), "The strings that it accepts.")],
        ),
        (
            "id",
            vec![(
                "prefix",
                of("string"),
                "An id is this, an underscore and 1 to 9 digits.",
            )],
        ),
        (
            "str",
            vec![
                ("maxLength", of("integer"), "In code points."),
                ("pattern?", of("string"), "Anchored, with no groups."),
            ],
        ),
        ("int", bounds("integer").into()),
        ("num", bounds("number").into()),
        ("bool", vec![]),
        (
            "list",
            vec![
                ("item", node(), "Each item."),
                ("max", of("integer"), "The most items."),
            ],
        ),
        (
            "ints",
            [("maxItems", of("integer"), "The most items.")]
                .into_iter()
                .chain(bounds("integer"))
                .collect(),
        ),
        (
            "obj",
            vec![
                ("fields", map(node()), "Its members."),
                (
                    "merge?",
                    json!({ "const": "replace" }),
                    "A later layer of options replaces it whole.",
                ),
            ],
        ),
        (
            "opt",
            vec![("item", node(), "The field's value, when it is present.")],
        ),
        (
            "union",
            vec![
                ("tag", of("string"), "The member that names the variant."),
                ("variants", map(map(node())), "Each variant's fields."),
            ],
        ),
    ];
    let names: Vec<_> = kinds.iter().map(|(name, _)| *name).collect();
    let rule = |(name, mut members): (&str, Vec<_>)| {
        members.push(("t", json!({}), "The kind of node."));
        if name != "opt" {
            members.push(("doc?", json!({}), "Text for agents."));
        }
        json!({ "if": { "properties": { "t": { "const": name } }, "required": ["t"] }, "then": object(&members) })
    };
    json!({ "type": "object", "properties": { "t": { "enum": names } }, "required": ["t"], "allOf": kinds.map(rule) })
}

fn control() -> Value {
    let int = |name, help| (name, of("integer"), help);
    let rate = |name, help| (name, of("number"), help);
    let policy = [
        (
            "runtimes?",
            list(json!({ "enum": POLICY_RUNTIMES })),
            "The formats that the game takes.",
        ),
        rate(
            "hz?",
            "Calls a second of game time. It has no effect with turns.",
        ),
        int("msPerCall?", "CPU time for one call."),
        int("memoryBytes?", "The JS heap, or a module's memories."),
        int(
            "maxArtifactBytes?",
            "The source with its includes, or the module.",
        ),
        int("maxIntentsPerCall?", "Further intents are dropped."),
        int("maxLogLines?", "Lines kept from one call."),
        int("maxLogLineBytes?", "UTF-8 bytes kept of a line."),
    ];
    let intents = [
        rate("perSecond?", "How fast a seat's allowance refills."),
        int("burst?", "How many it may send at once."),
    ];
    let signals = [
        rate("perSecond", "How fast a seat's allowance refills."),
        int("burst", "How many it may send at once."),
        int("maxOpen", "For one sender."),
        int("ttlTicks", "How long one stays open."),
        int("keepTicks", "How long a closed one is listed."),
    ];
    let sequence = [
        int("maxSteps?", "In one plan."),
        int("maxTicksAhead?", "For its last step."),
        int("minSpacingTicks?", "Between two steps."),
    ];
    let chat = [
        int("maxTellChars?", "From the owner."),
        int("maxSayChars?", "From the agent."),
        ("ping?", node(), "What an owner can attach."),
    ];
    object(&[
        (
            "intents?",
            object(&intents),
            "Intents sent one call at a time.",
        ),
        (
            "sequence?",
            object(&sequence),
            "Intents planned for later ticks.",
        ),
        ("policy?", object(&policy), "Code that plays the seat."),
        (
            "stream?",
            object(&[
                rate("maxHz?", "Pushes a second."),
                int("intentsPerTick?", "For one seat."),
            ]),
            "Direct control at tick rate.",
        ),
        (
            "practice?",
            object(&[
                int("maxTicks?", "Of one run."),
                int("concurrent?", "Runs for one caller."),
                int("maxGames?", "Of one comparison."),
            ]),
            "Matches against built-in bots. Needs policy.",
        ),
        (
            "pool?",
            object(&[int("maxPublishedPerPrincipal?", "The quota.")]),
            "Published policies. Needs policy.",
        ),
        (
            "ladder?",
            object(&[]),
            "The pool's entries play each other, and are rated. Needs pool.",
        ),
        (
            "chat?",
            object(&chat),
            "Messages between an owner and their agent.",
        ),
        (
            "pausable?",
            object(&[int("maxPauseSeconds?", "Without it, a pause has no end.")]),
            "An absent agent may pause the match.",
        ),
        (
            "signals?",
            object(&signals),
            "The limits of requests between teammates.",
        ),
        (
            "turns?",
            object(&[rate(
                "secondsPerMove?",
                "Wall-clock time for a human or an agent. Without it, there is no limit.",
            )]),
            "The game waits for its seats to move.",
        ),
    ])
}

/// The schema, in draft 2020-12.
pub fn manifest_json_schema() -> Value {
    let text = |name, help| (name, of("string"), help);
    let names = || list(of("string"));
    let sendable = object(&[
        (
            "roles?",
            names(),
            "Who may send it. Without it, every role may.",
        ),
        text("doc?", "Text for agents."),
        ("params?", map(node()), "Its fields."),
    ]);
    let topic = object(&[
        text("summary", "Its line in the index."),
        text("text", "The page."),
    ]);
    let skill = object(&[
        text("name", "Its directory."),
        text("description", "When to read it."),
        ("files", map(of("string")), "By path, with SKILL.md."),
    ]);
    let scope = object(&[
        ("sections", node(), "An enum node."),
        ("defaults", map(names()), "What each role gets in full."),
    ]);
    let answer = object(&[
        text("kind", "A kind of signal."),
        ("where?", map(names()), "The values of its enum parameters."),
    ]);
    let signals = object(&[
        ("kinds", map(sendable.clone()), "What can be asked."),
        ("cards", map(list(answer)), "What each role answers."),
    ]);
    let mut schema = object(&[
        text(
            "id",
            "The game's name in URIs: lower case, digits and hyphens.",
        ),
        text("version?", "The game's own version."),
        text("title?", "The game's name for people."),
        text("doc?", "The rules that every seat reads first."),
        (
            "tickRate?",
            of("number"),
            "Ticks a second. Required without control.turns.",
        ),
        ("teams", node(), "An enum node."),
        ("roles?", node(), "An enum node: the seats of each team."),
        (
            "errors?",
            node(),
            "An enum node: why the game may refuse an intent.",
        ),
        (
            "opponents?",
            node(),
            "An enum node: the built-in bots, weakest first.",
        ),
        ("roleDocs?", map(of("string")), "The briefing of each role."),
        ("topics?", map(topic), "Pages that agents fetch on demand."),
        (
            "intents",
            map(sendable),
            "What a seat can ask the game to do, by kind.",
        ),
        ("observation", node(), "What a seat sees."),
        (
            "observationScope?",
            scope,
            "Sections that are shown in full or summarised.",
        ),
        ("view?", node(), "What a team's human client sees."),
        ("observer?", node(), "What an omniscient observer sees."),
        ("report?", node(), "What a team is told after the match."),
        (
            "matchData?",
            node(),
            "An obj node: what a seat is told at the start.",
        ),
        (
            "lobby?",
            node(),
            "An obj node: what a seat is told before the match.",
        ),
        (
            "directive?",
            node(),
            "An obj node: an owner's guidance to an agent.",
        ),
        (
            "limits?",
            node(),
            "An obj node of opt fields: an owner's house rules.",
        ),
        (
            "event?",
            node(),
            "An obj node with an int tick and an enum kind. Without it, there are no events.",
        ),
        (
            "matchOptions?",
            node(),
            "An obj node of opt fields: choices for a new match.",
        ),
        ("skills?", list(skill), "The game's own Agent Skills."),
        (
            "control?",
            control(),
            "The ways in which a seat can be driven.",
        ),
        ("signals?", signals, "Requests between teammates."),
    ]);
    schema["if"] = json!({ "properties": { "control": { "type": "object", "required": ["turns"] } }, "required": ["control"] });
    schema["else"] = json!({ "required": ["tickRate"] });
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    schema["title"] = json!("PlayerThree manifest");
    schema["$defs"] = json!({ "node": node_definition() });
    schema
}
