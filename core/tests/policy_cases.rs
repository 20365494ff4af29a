//! Runs the table of policy cases through Rust. `tests/sandbox/cases.test.mjs` runs it through C and Node.

use playerthree::data::{Tape, Value};
use playerthree::limits::PolicyLimits;
use playerthree::sandbox::{LoadOptions, MESSAGE_MAX_BYTES, PolicyError, load_policy};

fn text<'a>(value: Value<'a>, key: &str) -> Option<&'a str> {
    value.get(key).map(|member| member.as_str().unwrap())
}

fn number(value: Value<'_>, key: &str) -> Option<u64> {
    value.get(key).map(|member| member.as_f64().unwrap() as u64)
}

fn json(value: Value<'_>, key: &str) -> Option<String> {
    value.get(key).map(Value::to_json)
}

fn code(case: Value<'_>) -> Vec<u8> {
    let unhex = |hex: &str| {
        (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect()
    };
    let assembled = || text(case, "wat").map(|wat| wat::parse_str(wat).unwrap());
    text(case, "source")
        .map(Vec::from)
        .or_else(assembled)
        .or_else(|| text(case, "hex").map(unhex))
        .unwrap()
}

fn limits(table: Value<'_>, case: Value<'_>) -> PolicyLimits {
    let members = |owner| {
        serde_json::from_str::<serde_json::Map<_, _>>(&json(owner, "limits").unwrap_or("{}".into()))
            .unwrap()
    };
    serde_json::from_value(members(table).into_iter().chain(members(case)).collect()).unwrap()
}

fn expect_error(error: Option<&PolicyError>, expected: Option<Value<'_>>) {
    let part = |key| expected.and_then(|expected| text(expected, key));
    assert_eq!(
        error.map(|error| error.code.as_str()),
        part("error"),
        "{error:?}"
    );
    if let Some(PolicyError { message, .. }) = error {
        assert!(
            message.contains(part("message").unwrap_or("")) && message.len() <= MESSAGE_MAX_BYTES,
            "{message}"
        );
    }
}

fn run(table: Value<'_>, case: Value<'_>) {
    let options = LoadOptions {
        seed: number(case, "seed").unwrap_or(0),
        match_data: text(case, "matchData").map(|data| Tape::parse(data).unwrap()),
    };
    let loaded = load_policy(
        text(case, "runtime").unwrap().parse().unwrap(),
        &code(case),
        &limits(table, case),
        &options,
    );
    expect_error(loaded.as_ref().err(), case.get("load"));
    let Ok(mut instance) = loaded else { return };
    let detail = instance
        .detail()
        .map(|detail| Tape::of(detail).root().to_json());
    assert_eq!(
        detail,
        case.get("load").and_then(|load| json(load, "detail"))
    );

    for expected in case.get("calls").and_then(Value::as_array).unwrap().iter() {
        let observation = Tape::parse(text(expected, "observation").unwrap_or("{}"));
        for _ in 0..number(expected, "repeat").unwrap_or(1) {
            let call = instance.call_with(observation.as_ref());
            expect_error(call.result.as_ref().err(), Some(expected));
            assert_eq!(
                instance.is_dead(),
                json(expected, "dead").as_deref() == Some("true")
            );
            let decision = call.result.ok();
            assert_eq!(
                decision
                    .as_ref()
                    .map(|decision| decision.intents.root().to_json()),
                json(expected, "intents")
            );
            assert_eq!(
                decision.map_or(0, |decision| decision.dropped as u64),
                number(expected, "dropped").unwrap_or(0)
            );
            if let Some(logs) = json(expected, "logs") {
                assert_eq!(Tape::of(&call.logs).root().to_json(), logs);
            }
        }
    }
}

#[test]
fn every_case_of_the_table() {
    let table = Tape::parse(include_str!("../../tests/cases/policies.json")).unwrap();
    let cases = table.root().get("cases").and_then(Value::as_array).unwrap();
    let fails = |case: &Value<'_>| std::panic::catch_unwind(|| run(table.root(), *case)).is_err();
    let failed: Vec<_> = cases
        .iter()
        .filter(fails)
        .map(|case| text(case, "name").unwrap())
        .collect();
    assert!(
        !cases.is_empty() && failed.is_empty(),
        "failed: {failed:#?}"
    );
}
