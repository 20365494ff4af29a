//! Gives the top-level variables of all modules names that can share one scope.

use std::collections::{HashMap, HashSet};

use oxc::semantic::SymbolId;

use crate::graph::Graph;
use crate::kept_names::SET_NAME;

/// The globals that the code around the modules uses.
const USED_BY_GLUE: [&str; 3] = ["globalThis", "Object", SET_NAME];

/// What an import comes to in the end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    /// A module, and one of its own variables.
    Variable(usize, SymbolId),
    /// The object with all of a module's exports.
    Namespace(usize),
}

pub struct Names {
    of_targets: HashMap<Target, String>,
    /// Every name in any scope, so that a new one hides nothing and is not hidden.
    in_use: HashSet<String>,
    last_suffix: usize,
}

impl Names {
    /// A variable keeps its name, which shows in stacks, unless an earlier module or a global has it.
    pub fn new(graph: &Graph<'_>) -> Self {
        let mut taken: HashSet<String> = graph.globals().into_iter().collect();
        taken.extend(USED_BY_GLUE.map(String::from));
        let mut names = Self {
            of_targets: HashMap::new(),
            in_use: taken.clone(),
            last_suffix: 0,
        };
        for module in graph.modules() {
            names
                .in_use
                .extend(module.scoping().symbol_names().map(String::from));
        }
        for (index, module) in graph.modules().iter().enumerate() {
            let scoping = module.scoping();
            for symbol in scoping
                .symbol_ids()
                .filter(|symbol| module.is_own_variable(*symbol))
            {
                let written = scoping.symbol_name(symbol);
                let name = if taken.insert(written.into()) {
                    written.into()
                } else {
                    names.unused(written)
                };
                names
                    .of_targets
                    .insert(Target::Variable(index, symbol), name);
            }
            let namespace = names.unused("module");
            names.of_targets.insert(Target::Namespace(index), namespace);
        }
        names
    }

    pub fn of(&self, target: Target) -> &str {
        &self.of_targets[&target]
    }

    /// A name like `stem` that nothing has.
    pub fn unused(&mut self, stem: &str) -> String {
        loop {
            self.last_suffix += 1;
            let name = format!("{stem}${}", self.last_suffix);
            if self.in_use.insert(name.clone()) {
                return name;
            }
        }
    }
}
