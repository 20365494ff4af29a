//! `playerthree try`: one instance of a policy, on one observation file after another.

use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::check::read_manifest;
use super::{Report, Unable, input};
use crate::data::{Emit, MAX_BYTES, Serde, Tape, Value};
use crate::host::pipeline::check_intent;
use crate::host::probe::detail_of;
use crate::host::{Ack, Error, PolicySource, Refusal};
use crate::limits::{MAX_ARTIFACT_BYTES, PolicyLimits, Runtime};
use crate::manifest::Manifest;
use crate::object;
use crate::sandbox::{Instance, LoadOptions, load_policy};
use crate::schema::Schema;

const WASM_MAGIC: &[u8] = b"\0asm";

/// The manifest, and the role that the policy plays in it.
type Game<'a> = Option<(&'a Manifest, usize)>;

/// A policy's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.chars()
        .map(|char| {
            if char.is_control() {
                char.escape_default().collect()
            } else {
                char.to_string()
            }
        })
        .collect()
}

/// What is reported of one file.
struct Entry {
    is_ok: bool,
    lines: Vec<String>,
    json: Tape,
}

impl Entry {
    fn failure(path: &Path, code: &str, message: &str) -> Self {
        let file = input::name_of(path);
        let json = object! { "file" => file, "ok" => false, "error" => object! { "code" => code, "message" => message } };
        Self {
            is_ok: false,
            lines: vec![format!("{file}: {code}: {}", printable(message))],
            json,
        }
    }

    fn into_report(self) -> Report {
        Report {
            is_ok: self.is_ok,
            text: self.lines.join("\n"),
            json: self.json.root().to_json(),
        }
    }
}

/// The inner error says why the file is not a value of `schema`.
fn read_value(
    path: &Path,
    name: &str,
    schema: Option<&Schema>,
) -> Result<Result<Tape, Entry>, Unable> {
    let parsed = Tape::parse(input::read(path, MAX_BYTES)?).map_err(|fault| fault.to_string());
    let checked =
        parsed.and_then(
            |value| match schema.map(|schema| (schema, schema.check(value.root()))) {
                Some((schema, Err(violation))) => {
                    Err(schema.explain(name, value.root(), &violation))
                }
                _ => Ok(value),
            },
        );
    Ok(checked.map_err(|problem| Entry::failure(path, "invalid", &problem)))
}

fn load(
    code: &[u8],
    include: &[String],
    game: Game<'_>,
    options: &LoadOptions,
) -> Result<Instance, Error> {
    let runtime = if code.starts_with(WASM_MAGIC) {
        Runtime::Wasm
    } else {
        Runtime::Js
    };
    let Some((manifest, role)) = game else {
        return Ok(load_policy(
            runtime,
            code,
            &PolicyLimits::default(),
            options,
        )?);
    };
    let instance =
        PolicySource::new(manifest, runtime, code, include)?.load(manifest, None, options)?;
    detail_of(manifest, role, &instance)?;
    Ok(instance)
}

fn call(instance: &mut Instance, path: &Path, observation: &Tape, game: Game<'_>) -> Entry {
    let call = instance.call(observation);
    let mut entry = match &call.result {
        Err(error) => Entry::failure(path, error.code.as_str(), &error.message),
        Ok(decision) => {
            let (file, intents) = (input::name_of(path), decision.intents.root());
            let check = |intent: Value<'_>| {
                Ack::from(game.map_or(Ok(()), |(manifest, role)| {
                    check_intent(manifest, role, intent)
                }))
            };
            let acks: Vec<Ack> = intents.items().map(check).collect();
            let count = format!(
                "{} intent{}",
                acks.len(),
                if acks.len() == 1 { "" } else { "s" }
            );
            let mut lines = vec![format!(
                "{file}: {count} in {:.3} ms of CPU time",
                call.cpu_ms
            )];
            for (intent, ack) in intents.items().zip(&acks) {
                lines.push(format!("  {}", printable(&intent.to_json())));
                lines.extend(
                    ack.refusal
                        .as_ref()
                        .zip(game)
                        .map(|(refusal, (manifest, _))| match refusal {
                            Refusal::Invalid(invalid) => {
                                format!(
                                    "    invalid: {}",
                                    invalid.explain(&manifest.intent_schema, intent)
                                )
                            }
                            _ => "    forbidden_role: this role may not send that kind".into(),
                        }),
                );
            }
            lines.extend((decision.dropped > 0).then(|| {
                format!(
                    "  {} more were dropped, past maxIntentsPerCall",
                    decision.dropped
                )
            }));
            let is_ok = decision.dropped == 0 && acks.iter().all(|ack| ack.ok);
            let json = object! { "file" => file, "ok" => is_ok, "intents" => intents, "acks" => game.map(|_| Serde(&acks)), "dropped" => decision.dropped };
            Entry { is_ok, lines, json }
        }
    };
    entry.lines.extend(
        call.logs
            .iter()
            .map(|line| format!("  log: {}", printable(line))),
    );
    entry.json = Tape::overlay(
        entry.json.root(),
        object! { "logs" => call.logs, "cpuMs" => call.cpu_ms, "ms" => call.ms }.root(),
    );
    entry
}

fn read_role(manifest: &Manifest, name: Option<&String>) -> Result<usize, Unable> {
    let roles = || {
        manifest
            .roles
            .iter()
            .cloned()
            .collect::<Vec<_>>()
            .join(", ")
    };
    name.map_or(Some(0), |name| manifest.roles.get_index_of(name))
        .ok_or_else(|| Unable(format!("--role must be one of {}", roles())))
}

pub(super) fn run(given: &ArgMatches) -> Result<Report, Unable> {
    let paths = |name| given.get_many::<PathBuf>(name).into_iter().flatten();
    if ["policy", "observations", "manifest", "match-data"]
        .into_iter()
        .flat_map(paths)
        .filter(|path| *path == "-")
        .count()
        > 1
    {
        return Err(Unable("only one file can be standard input".into()));
    }
    let manifest = match paths("manifest")
        .next()
        .map(|path| read_manifest(path))
        .transpose()?
        .transpose()
    {
        Ok(manifest) => manifest,
        Err(faults) => return Ok(faults),
    };
    let game = manifest
        .as_deref()
        .map(|manifest| Ok((manifest, read_role(manifest, given.get_one("role"))?)))
        .transpose()?;
    let schema_of = |member| game.and_then(|(manifest, _)| manifest.schema_of(member));
    let match_data = paths("match-data")
        .next()
        .map(|path| read_value(path, "MatchData", schema_of("matchData")))
        .transpose()?;
    let options = match match_data.transpose() {
        Ok(match_data) => LoadOptions {
            seed: given.get_one("seed").copied().unwrap_or(0),
            match_data,
        },
        Err(failure) => return Ok(failure.into_report()),
    };

    let policy = paths("policy").next().expect("it is required");
    let include: Vec<String> = given
        .get_many("include")
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    let mut instance = match load(
        &input::read(policy, *MAX_ARTIFACT_BYTES.end() as usize)?,
        &include,
        game,
        &options,
    ) {
        Ok(instance) => instance,
        Err(error) => {
            let mut failure = Entry::failure(policy, error.code.as_str(), &error.message);
            let may_lack_data = error.code.as_str() == "threw" && options.match_data.is_none();
            failure.lines.extend(
                may_lack_data.then(|| "  init got null, since there is no --match-data".into()),
            );
            return Ok(failure.into_report());
        }
    };
    let mut entries = Vec::new();
    for path in paths("observations") {
        let observation = read_value(path, "Observation", schema_of("observation"))?;
        entries.push(observation.map_or_else(
            |failure| failure,
            |observation| call(&mut instance, path, &observation, game),
        ));
    }
    let is_ok = entries.iter().all(|entry| entry.is_ok);
    let json =
        object! { "ok" => is_ok, "calls" => entries.iter().map(|entry| &entry.json).collect::<Vec<_>>() }
            .to_tape();
    Ok(Entry {
        is_ok,
        lines: entries.into_iter().flat_map(|entry| entry.lines).collect(),
        json,
    }
    .into_report())
}
