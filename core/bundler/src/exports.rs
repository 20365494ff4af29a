//! Follows imports and re-exports to the variables that they stand for.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use oxc::semantic::SymbolId;

use crate::graph::Graph;
use crate::module::{Export, Import};
use crate::names::Target;
use crate::protocol::Refusal;

/// One search for an export. It remembers where it has been, since re-exports may go in a circle.
struct Search<'g, 'a> {
    graph: &'g Graph<'a>,
    visited: HashSet<(usize, &'g str)>,
}

impl<'g> Search<'g, '_> {
    fn export(&mut self, module: usize, name: &'g str) -> Option<Target> {
        if !self.visited.insert((module, name)) {
            return None;
        }
        let exporter = &self.graph.modules()[module];
        match exporter.exports().get(name) {
            Some(Export::Variable(symbol)) => Some(Target::Variable(module, *symbol)),
            Some(Export::Import(import)) => self.import(module, import),
            None if name == "default" => None,
            None => {
                let mut found = exporter
                    .stars()
                    .iter()
                    .filter_map(|request| self.export(self.graph.target(module, *request), name));
                // A name that two `export *` give different meanings is not exported.
                let first = found.next()?;
                found.all(|other| other == first).then_some(first)
            }
        }
    }

    fn import(&mut self, importer: usize, import: &'g Import) -> Option<Target> {
        let module = self.graph.target(importer, import.request);
        match &import.name {
            Some(name) => self.export(module, name),
            None => Some(Target::Namespace(module)),
        }
    }
}

fn search<'g, 'a>(graph: &'g Graph<'a>) -> Search<'g, 'a> {
    Search {
        graph,
        visited: HashSet::new(),
    }
}

pub fn find_export(graph: &Graph<'_>, module: usize, name: &str) -> Option<Target> {
    search(graph).export(module, name)
}

/// All that `module` exports.
pub fn all_exports(graph: &Graph<'_>, module: usize) -> BTreeMap<String, Target> {
    let (mut names, mut reached) = (BTreeSet::new(), vec![module]);
    let mut position = 0;
    while let Some(&next) = reached.get(position) {
        names.extend(graph.modules()[next].exports().keys());
        for request in graph.modules()[next].stars() {
            let target = graph.target(next, *request);
            if !reached.contains(&target) {
                reached.push(target);
            }
        }
        position += 1;
    }
    let with_target = |name: &String| Some((name.clone(), find_export(graph, module, name)?));
    names.into_iter().filter_map(with_target).collect()
}

/// What each variable that `module` imports stands for. It fails on any import or re-export of nothing.
pub fn resolve_imports(
    graph: &Graph<'_>,
    module: usize,
) -> Result<Vec<(SymbolId, Target)>, Refusal> {
    let importer = &graph.modules()[module];
    let mut resolved = Vec::new();
    for (symbol, import) in importer.imports() {
        match search(graph).import(module, import) {
            Some(target) => resolved.push((*symbol, target)),
            // TypeScript may import a type only to export it again.
            None if importer.is_typescript() && importer.scoping().symbol_is_unused(*symbol) => {}
            None => return Err(not_exported(graph, module, import)),
        }
    }
    for export in importer
        .exports()
        .values()
        .filter(|_| !importer.is_typescript())
    {
        if let Export::Import(import) = export
            && search(graph).import(module, import).is_none()
        {
            return Err(not_exported(graph, module, import));
        }
    }
    Ok(resolved)
}

fn not_exported(graph: &Graph<'_>, importer: usize, import: &Import) -> Refusal {
    let target = graph.target(importer, import.request);
    let exporter = &graph.modules()[target];
    let name = import.name.as_deref().unwrap_or_default();
    let path = exporter.source().path();
    let is_in_star = |request: &usize| {
        name != "default" && find_export(graph, graph.target(target, *request), name).is_some()
    };
    let reason = if exporter.exports().contains_key(name) {
        format!("{path} re-exports {name}, but that leads to nothing or goes in a circle")
    } else if exporter.stars().iter().any(is_in_star) {
        format!("{path} gets {name} from more than one `export *`, so it does not export it")
    } else {
        format!("{path} does not export {name}")
    };
    graph.modules()[importer]
        .source()
        .syntax_error(&reason, import.span)
}
