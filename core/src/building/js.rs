//! Hands a policy's JS, and the skills' files that it may use, to the bundler.

use super::input::BuiltCode;
use super::modules::Modules;
use crate::manifest::Skill;
use crate::sandbox::bundler::{self, Bundle, File, Refusal, RefusalKind, Reply, Request};
use crate::sandbox::{PolicyCode, PolicyError, source_text};

/// What errors call a policy that came as one text.
const UNNAMED_PATH: &str = "policy.js";
const IMPORTABLE: [&str; 4] = [".js", ".mjs", ".ts", ".json"];

/// The author's own part of a request.
struct OwnFiles<'a> {
    files: Vec<File<'a>>,
    entry: &'a str,
    is_entry_unnamed: bool,
    /// Each names a skill's file, as `PolicyInput::admit` has checked.
    include: &'a [String],
}

impl<'a> OwnFiles<'a> {
    fn of(modules: &'a Modules) -> Self {
        Self {
            files: modules
                .files()
                .map(|(path, text)| File { path, text })
                .collect(),
            entry: modules.entry(),
            is_entry_unnamed: false,
            include: modules.include(),
        }
    }

    fn bundle(&self, skills: &[Skill]) -> Result<Result<BuiltCode, Refusal>, PolicyError> {
        let of_skills: Vec<(String, &str)> = skills
            .iter()
            .flat_map(|skill| {
                let files = skill.files.iter();
                files.map(|(path, text)| (format!("{}/{path}", skill.name), text.as_str()))
            })
            .filter(|(path, _)| IMPORTABLE.iter().any(|ending| path.ends_with(ending)))
            .collect();
        let of_skills = of_skills.iter().map(|(path, text)| File { path, text });
        let included = |name: &String| of_skills.clone().find(|file| file.path == name);
        let request = Request {
            includes: self.include.iter().filter_map(included).collect(),
            files: self
                .files
                .iter()
                .copied()
                .chain(of_skills.clone())
                .collect(),
            entry: self.entry,
            is_entry_unnamed: self.is_entry_unnamed,
        };
        let bytes = request.files.iter().map(|file| file.text.len()).sum();
        let Bundle { script, map } = match bundler::bundle(&request, bytes)? {
            Reply::Built(bundle) => bundle,
            Reply::Refused(refusal) => return Ok(Err(refusal)),
        };
        let joined = || {
            let entry = self.files.iter().filter(|file| file.path == self.entry);
            let texts: Vec<&str> = request
                .includes
                .iter()
                .chain(entry)
                .map(|file| file.text)
                .collect();
            texts.join("\n")
        };
        Ok(Ok(BuiltCode::script(
            script.unwrap_or_else(joined).into(),
            map,
        )))
    }

    fn build(&self, skills: &[Skill]) -> Result<BuiltCode, PolicyError> {
        self.bundle(skills)?.map_err(|refusal| {
            let code = match refusal.kind {
                RefusalKind::Source | RefusalKind::Missing(_) => PolicyCode::Compile,
                RefusalKind::NoThink => PolicyCode::MissingExport,
                RefusalKind::TooManyModules => PolicyCode::TooLarge,
            };
            code.because(refusal.message)
        })
    }
}

pub(super) fn build_code(
    code: &[u8],
    include: &[String],
    skills: &[Skill],
) -> Result<BuiltCode, PolicyError> {
    let own = OwnFiles {
        files: vec![File {
            path: UNNAMED_PATH,
            text: source_text(code)?,
        }],
        entry: UNNAMED_PATH,
        is_entry_unnamed: true,
        include,
    };
    own.build(skills)
}

pub(super) fn build_modules(modules: &Modules, skills: &[Skill]) -> Result<BuiltCode, PolicyError> {
    OwnFiles::of(modules).build(skills)
}

/// The paths, in order of preference, that would serve the first import of a file that is not there.
#[cfg(feature = "cli")]
pub(crate) fn first_missing_import(
    modules: &Modules,
    skills: &[Skill],
) -> Result<Vec<String>, PolicyError> {
    Ok(match OwnFiles::of(modules).bundle(skills)? {
        Err(Refusal {
            kind: RefusalKind::Missing(paths),
            ..
        }) => paths,
        _ => Vec::new(),
    })
}
