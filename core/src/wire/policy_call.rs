//! Encodes the outcome of one call of a policy that runs outside any match.

use std::fmt::Write;

use serde_json::json;

use crate::sandbox::Call;

#[cfg(test)]
super::shape::shapes! {
    const RESULT = PolicyCallResult {
        /// Untrusted JSON.
        Required intents: "unknown[]",
        /// How many intents beyond `maxIntentsPerCall` there were.
        Required dropped: "number",
        Required logs: "string[]",
        /// Wall time in the sandbox.
        Required ms: "number",
        /// The CPU time that it used, which is what counts without fuel.
        Required cpuMs: "number",
        /// The fuel that it used, if the policy was loaded with fuel.
        Optional fuel: "number",
    }
}

#[cfg(test)]
#[derive(ts_rs::TS)]
#[ts(type = "
    | { ok: true; value: PolicyCallResult }
    | { ok: false; error: PolicyError; ms: number; cpuMs: number; logs: string[] }
")]
pub(crate) struct PolicyCallOutcome;

/// A `PolicyCallOutcome` as JSON.
pub fn policy_call_json(call: Call) -> String {
    let Call {
        result,
        logs,
        // The logs have its message.
        rejection: _,
        ms,
        cpu_ms,
        fuel,
    } = call;
    match result {
        Ok(decision) => {
            // The intents go in as text, because serde cannot hold a lone surrogate.
            let mut json = String::with_capacity(1024);
            json.push_str(r#"{"ok":true,"value":{"intents":"#);
            decision.intents.root().write_json(&mut json);
            _ = write!(
                json,
                r#","dropped":{},"logs":{}"#,
                decision.dropped,
                json!(logs)
            );
            _ = write!(json, r#","ms":{},"cpuMs":{}"#, json!(ms), json!(cpu_ms));
            if let Some(fuel) = fuel {
                _ = write!(json, r#","fuel":{fuel}"#);
            }
            json.push_str("}}");
            json
        }
        Err(error) => {
            json!({ "ok": false, "error": error, "ms": ms, "cpuMs": cpu_ms, "logs": logs })
                .to_string()
        }
    }
}
