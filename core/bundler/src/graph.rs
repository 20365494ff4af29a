//! Finds the files that an entry imports, and the order in which they run.

use std::collections::{BTreeSet, HashMap};

use oxc::allocator::Allocator;

use crate::module::{Module, Request};
use crate::parse::Parsed;
use crate::protocol::{File, MAX_MODULES, Refusal, RefusalKind};
use crate::source::Source;

/// What is tried after an import's own path. TypeScript's authors also write `.js` for a `.ts` file.
const SUFFIXES: [&str; 6] = [".ts", ".js", ".json", "/index.ts", "/index.js", ".d.ts"];
const REPLACED_SUFFIXES: [(&str, &str); 3] = [(".js", ".ts"), (".mjs", ".mts"), (".js", ".d.ts")];

/// The files that imports can name, by their paths without `.` and `..`.
pub struct Files<'a>(HashMap<String, File<'a>>);

fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

/// The paths that an import in `importer` may mean. One that is not relative starts from the root.
fn candidates(importer: &str, specifier: &str) -> Vec<String> {
    let path = if is_relative(specifier) {
        normalise(&format!("{importer}/../{specifier}"))
    } else {
        normalise(specifier)
    };
    if matches!(specifier.rsplit('/').next(), Some("" | "." | "..")) {
        let indices = SUFFIXES.iter().filter(|suffix| suffix.starts_with('/'));
        return indices
            .map(|suffix| normalise(&format!("{path}{suffix}")))
            .collect();
    }
    let replaced = REPLACED_SUFFIXES
        .iter()
        .filter_map(|(written, meant)| Some([path.strip_suffix(written)?, meant].concat()));
    let extended = SUFFIXES
        .iter()
        .map(|suffix| normalise(&format!("{path}{suffix}")));
    [path.clone()]
        .into_iter()
        .chain(replaced)
        .chain(extended)
        .collect()
}

impl<'a> Files<'a> {
    pub fn new(files: &[File<'a>]) -> Self {
        let by_path = files.iter().rev().map(|file| (normalise(file.path), *file));
        Self(by_path.collect())
    }

    pub fn entry(&self, path: &str) -> Result<Source<'a>, Refusal> {
        let file = self.0.get(&normalise(path)).ok_or_else(|| Refusal {
            kind: RefusalKind::Source,
            message: format!("the entry {path} is none of the modules"),
        })?;
        Ok(Source::new(*file))
    }

    fn resolve(&self, importer: &Source<'_>, request: &Request) -> Result<File<'a>, Refusal> {
        let specifier = request.specifier();
        let paths = candidates(importer.path(), specifier);
        if let Some(file) = paths.iter().find_map(|path| self.0.get(path)) {
            return Ok(*file);
        }
        let advice = if is_relative(specifier) {
            "it is none of the modules, and no skill's file"
        } else {
            "packages cannot be imported; bundle them into one file first, as with esbuild --bundle"
        };
        let message = format!("cannot find '{specifier:.200}': {advice}");
        Err(importer.refusal(RefusalKind::Missing(paths), &message, request.span()))
    }
}

/// The entry, which is the first module, and all that it imports.
pub struct Graph<'a> {
    modules: Vec<Module<'a>>,
    /// For each module, the module that each of its requests names.
    targets: Vec<Vec<usize>>,
    /// Each module comes after those that it imports, unless they import it in turn.
    order: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub fn load(
        allocator: &'a Allocator,
        files: &Files<'a>,
        entry: Parsed<'a>,
    ) -> Result<Self, Refusal> {
        let mut graph = Self {
            modules: Vec::new(),
            targets: Vec::new(),
            order: Vec::new(),
        };
        graph.add(allocator, files, entry)?;
        Ok(graph)
    }

    fn add(
        &mut self,
        allocator: &'a Allocator,
        files: &Files<'a>,
        parsed: Parsed<'a>,
    ) -> Result<usize, Refusal> {
        let index = self.modules.len();
        self.modules.push(Module::new(allocator, parsed)?);
        self.targets.push(Vec::new());
        for position in 0..self.modules[index].requests().len() {
            let importer = self.modules[index].source();
            let request = &self.modules[index].requests()[position];
            let file = files.resolve(importer, request)?;
            let is_file = |module: &Module<'_>| module.source().path() == file.path;
            let target = match self.modules.iter().position(is_file) {
                Some(known) => known,
                None if self.modules.len() == MAX_MODULES => {
                    let message = format!("a policy may have at most {MAX_MODULES} modules");
                    return Err(importer.refusal(
                        RefusalKind::TooManyModules,
                        &message,
                        request.span(),
                    ));
                }
                None => self.add(
                    allocator,
                    files,
                    Parsed::named(allocator, Source::new(file))?,
                )?,
            };
            self.targets[index].push(target);
        }
        self.order.push(index);
        Ok(index)
    }

    pub fn modules(&self) -> &[Module<'a>] {
        &self.modules
    }

    /// The module that the request at this position of module `importer` names.
    pub fn target(&self, importer: usize, request: usize) -> usize {
        self.targets[importer][request]
    }

    /// The globals that any module uses.
    pub fn globals(&self) -> BTreeSet<String> {
        self.modules
            .iter()
            .flat_map(Module::globals)
            .cloned()
            .collect()
    }

    /// The modules with their indices, in the order in which they run.
    pub fn into_ordered(self) -> Vec<(usize, Module<'a>)> {
        let mut modules: Vec<_> = self.modules.into_iter().enumerate().collect();
        modules.sort_by_key(|(index, _)| self.order.iter().position(|other| other == index));
        modules
    }
}
