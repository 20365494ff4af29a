//! The files of a new TypeScript policy.

use super::intents::example_for;
use super::types::policy_types;
use crate::manifest::Manifest;

const MAIN: &str = include_str!("starter/main.ts.txt");
const ORDERS: &str = include_str!("starter/orders.ts.txt");
const SUPPLIED: &str = include_str!("starter/supplied.d.ts.txt");
const TSCONFIG: &str = include_str!("starter/tsconfig.json");

/// The path and the text of each file of a policy for `role`, which is a position in `manifest.roles`.
/// The first is its entry.
pub fn starter_files(manifest: &Manifest, role: usize) -> [(&'static str, String); 5] {
    let orders = ORDERS
        .replace(
            "$ROLE",
            &serde_json::Value::from(&*manifest.roles[role]).to_string(),
        )
        .replace("$EXAMPLE", &example_for(manifest, role).unwrap_or_default());
    [
        ("main.ts", MAIN.into()),
        ("orders.ts", orders),
        ("game.d.ts", policy_types(manifest)),
        ("supplied.d.ts", SUPPLIED.into()),
        ("tsconfig.json", TSCONFIG.into()),
    ]
}
