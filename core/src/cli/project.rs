//! `playerthree new` and `playerthree build`, and the reading of a policy's files from disk.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use serde_json::json;

use super::check::read_manifest;
use super::{EarlyExit, Report, Unable, input};
use crate::building::{
    BuiltCode, MAX_INPUT_BYTES, MAX_MODULES, ModuleChanges, Modules, PolicyInput, build_policy,
    first_missing_import,
};
use crate::guide::starter_files;
use crate::host::{Error, artifact_hash, policy_limits};
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::{Manifest, Skill};
use crate::sandbox::{PolicyCode, source_text};
use crate::schema::echo::Printable;

const WASM_MAGIC: &[u8] = b"\0asm";
const MODULE_EXTENSIONS: [&str; 5] = ["js", "mjs", "cjs", "ts", "mts"];

/// Without a manifest, a policy has the default limits and no skills.
pub(super) struct Target<'a> {
    pub limits: PolicyLimits,
    skills: &'a [Skill],
}

impl<'a> Target<'a> {
    pub fn of(manifest: Option<&'a Manifest>) -> Result<Self, Error> {
        Ok(Self {
            limits: manifest
                .map(policy_limits)
                .transpose()?
                .cloned()
                .unwrap_or_default(),
            skills: manifest.map_or(&[], |manifest| &manifest.skills),
        })
    }

    /// Builds `code`, which the file at `path` holds, with the files beside it that it imports.
    pub fn build(
        &self,
        path: &Path,
        code: &[u8],
        include: Vec<String>,
    ) -> Result<BuiltCode, Error> {
        let is_module = path
            .extension()
            .is_some_and(|found| MODULE_EXTENSIONS.iter().any(|known| found == *known));
        let runtime = if code.starts_with(WASM_MAGIC) {
            Runtime::Wasm
        } else {
            Runtime::Js
        };
        let input = match PolicyInput::of_code(runtime, code, include, &self.limits)? {
            PolicyInput::Js { code, include } if is_module => {
                PolicyInput::Modules(self.gather(path, source_text(&code)?, include)?)
            }
            whole => whole,
        };
        build_policy(&input, &self.limits, self.skills)
    }

    /// Adds the file for one missing import after another. The build then reports any that is not on disk.
    fn gather(&self, path: &Path, text: &str, include: Vec<String>) -> Result<Modules, Error> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let entry = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut modules = Modules::of(&ModuleChanges {
            files: vec![(entry.clone(), Some(text.into()))],
            entry: Some(entry),
            include: Some(include),
        })?;
        for _ in 0..MAX_MODULES {
            PolicyInput::Modules(modules.clone()).admit(&self.limits, self.skills)?;
            let wanted = first_missing_import(&modules, self.skills)?;
            let Some(found) = wanted.into_iter().find(|name| folder.join(name).is_file()) else {
                break;
            };
            let text = read_module(&folder.join(&found))?;
            modules = modules.changed(&ModuleChanges {
                files: vec![(found, Some(text))],
                ..ModuleChanges::default()
            })?;
        }
        Ok(modules)
    }
}

fn read_module(path: &Path) -> Result<String, Error> {
    let bytes = input::read(path, MAX_INPUT_BYTES)
        .map_err(|Unable(cause)| PolicyCode::Compile.because(cause))?;
    let in_file = |error: crate::sandbox::PolicyError| {
        error
            .code
            .because(format_args!("{} ({})", error.message, path.display()))
    };
    Ok(source_text(&bytes).map_err(in_file)?.into())
}

pub(super) fn includes(given: &ArgMatches) -> Vec<String> {
    given
        .get_many("include")
        .into_iter()
        .flatten()
        .cloned()
        .collect()
}

pub(super) fn read_role(manifest: &Manifest, given: &ArgMatches) -> Result<usize, Unable> {
    let roles = || Vec::from_iter(manifest.roles.iter().cloned()).join(", ");
    given
        .get_one::<String>("role")
        .map_or(Some(0), |name| manifest.roles.get_index_of(name))
        .ok_or_else(|| Unable(format!("--role must be one of {}", roles())))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Unable> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(path, bytes))
        .map_err(|error| Unable(format!("{}: {error}", path.display())))
}

fn refusal(path: &Path, error: &Error) -> EarlyExit {
    let (file, code) = (input::name_of(path), error.code.as_str());
    EarlyExit::Faulty(Report {
        is_ok: false,
        text: format!("{file}: {code}: {}", Printable(&error.message)),
        json: json!({"file": file, "ok": false, "error": {"code": code, "message": error.message}})
            .to_string(),
    })
}

pub(super) fn build(given: &ArgMatches) -> Result<Report, EarlyExit> {
    let path = given.get_one::<PathBuf>("policy").expect("it is required");
    let manifest = given
        .get_one::<PathBuf>("manifest")
        .map(|path| read_manifest(path))
        .transpose()?;
    let code = input::read(path, MAX_INPUT_BYTES)?;
    let built = Target::of(manifest.as_deref())
        .and_then(|target| target.build(path, &code, includes(given)))
        .map_err(|error| refusal(path, &error))?;
    let runtime = built.runtime().as_str();
    let out = given
        .get_one("out")
        .cloned()
        .unwrap_or_else(|| PathBuf::from(format!("dist/policy.{runtime}")));
    if fs::canonicalize(&out).is_ok_and(|out| fs::canonicalize(path).is_ok_and(|path| path == out))
    {
        return Err(Unable(format!(
            "{} is the source; choose another --out",
            out.display()
        ))
        .into());
    }
    write(&out, built.code())?;
    let map_path = built
        .source_map()
        .map(|map| (out.with_added_extension("map"), map));
    if let Some((path, map)) = &map_path {
        write(path, map.as_bytes())?;
    }
    let (file, bytes, hash) = (
        out.display().to_string(),
        built.code().len(),
        artifact_hash(built.code()),
    );
    let mut json =
        json!({"ok": true, "file": file, "runtime": runtime, "bytes": bytes, "artifactHash": hash});
    if let Some((path, _)) = map_path {
        json["sourceMap"] = path.display().to_string().into();
    }
    Ok(Report::ok(
        format!("{file}: {runtime}, {bytes} bytes, SHA-256 {hash}"),
        json,
    ))
}

pub(super) fn create(given: &ArgMatches) -> Result<Report, EarlyExit> {
    let manifest_path = given
        .get_one::<PathBuf>("manifest")
        .expect("it is required");
    let manifest = read_manifest(manifest_path)?;
    if !policy_limits(&manifest).is_ok_and(|limits| limits.runtimes.contains(&Runtime::Js)) {
        return Err(Unable("this game takes no js policies".into()).into());
    }
    let folder = given
        .get_one::<PathBuf>("folder")
        .expect("it has a default");
    let files = starter_files(&manifest, read_role(&manifest, given)?)
        .map(|(name, text)| (folder.join(name), text));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists()) {
        return Err(Unable(format!(
            "{} exists already, so nothing was written",
            taken.display()
        ))
        .into());
    }
    for (path, text) in &files {
        write(path, text.as_bytes())?;
    }
    let paths = files.map(|(path, _)| path.display().to_string());
    let text = format!(
        "Wrote {}.\nBuild it with: playerthree build {} --manifest {}",
        paths.join(", "),
        paths[0],
        input::name_of(manifest_path)
    );
    Ok(Report::ok(text, json!({"ok": true, "files": paths})))
}
