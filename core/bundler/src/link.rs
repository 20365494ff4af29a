//! Writes all modules into one function, in which an import is the exported variable itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use oxc::allocator::Allocator;
use oxc::semantic::SymbolId;

use crate::exports::{all_exports, find_export, resolve_imports};
use crate::graph::Graph;
use crate::kept_names::SET_NAME_CODE;
use crate::module::Module;
use crate::names::{Names, Target};
use crate::output::Output;
use crate::protocol::{Refusal, RefusalKind};
use crate::script::{MAKE_GLOBAL, POLICY_NAMES};

const ENTRY: usize = 0;

/// For each module that is imported as a whole, the variable behind each export.
type Namespaces = BTreeMap<usize, BTreeMap<String, String>>;
type Imports = Vec<(SymbolId, Target)>;

pub fn write<'a>(
    allocator: &'a Allocator,
    graph: Graph<'a>,
    output: &mut Output,
) -> Result<(), Refusal> {
    let imports: Vec<Imports> = (0..graph.modules().len())
        .map(|module| resolve_imports(&graph, module))
        .collect::<Result<_, _>>()?;
    let mut names = Names::new(&graph);
    let mut namespaces = namespaces(&graph, &imports, &names);
    let ending = ending(&graph, &names)?;
    output.add_glue(";(function(){\"use strict\";");
    for (module, members) in &namespaces {
        output.add_glue(&namespace_object(
            names.of(Target::Namespace(*module)),
            members,
        ));
    }
    // These are called through their namespace, which is then their `this`.
    let mut need_this = HashSet::new();
    for (index, module) in graph.modules().iter().enumerate() {
        let name = |symbol| names.of(Target::Variable(index, symbol));
        need_this.extend(module.users_of_this().into_iter().map(name));
    }
    for members in namespaces.values_mut() {
        members.retain(|_, variable| !need_this.contains(variable.as_str()));
    }
    let mut sets_names = false;
    for (index, module) in graph.into_ordered() {
        let imported_namespaces: HashMap<_, _> = imports[index]
            .iter()
            .filter_map(|(symbol, target)| match target {
                Target::Namespace(module) => Some((*symbol, &namespaces[module])),
                Target::Variable(..) => None,
            })
            .collect();
        let members = imported_namespaces
            .values()
            .flat_map(|members| members.values());
        let new_names = new_names(index, &module, &imports[index], members, &mut names);
        sets_names |= module.write(allocator, &new_names, &imported_namespaces, output);
    }
    if sets_names {
        output.add_glue(SET_NAME_CODE);
    }
    output.add_glue(&ending);
    Ok(())
}

fn namespaces(graph: &Graph<'_>, imports: &[Imports], names: &Names) -> Namespaces {
    let mut namespaces = Namespaces::new();
    let mut pending: Vec<Target> = imports
        .iter()
        .flatten()
        .map(|(_, target)| *target)
        .collect();
    pending.extend(find_export(graph, ENTRY, "default"));
    while let Some(target) = pending.pop() {
        if let Target::Namespace(module) = target
            && !namespaces.contains_key(&module)
        {
            let exports = all_exports(graph, module);
            pending.extend(exports.values());
            let named = exports
                .into_iter()
                .map(|(name, target)| (name, names.of(target).into()));
            namespaces.insert(module, named.collect());
        }
    }
    namespaces
}

/// Its members are getters, so it can be made before the modules have run.
fn namespace_object(name: &str, members: &BTreeMap<String, String>) -> String {
    let getter = |(export, variable): (&String, &String)| {
        let key = serde_json::Value::from(export.as_str());
        format!(",get {key}(){{return {variable}}}")
    };
    let getters: String = members.iter().map(getter).collect();
    format!("const {name}=Object.freeze({{__proto__:null{getters}}});")
}

/// Makes the entry's exports global, and closes the function.
fn ending(graph: &Graph<'_>, names: &Names) -> Result<String, Refusal> {
    let export = |name| find_export(graph, ENTRY, name).map(|target| names.of(target));
    let mut code = String::new();
    if export("think").is_none() {
        let default = export("default").ok_or_else(|| Refusal {
            kind: RefusalKind::NoThink,
            message: format!(
                "{} must export think: export function think(obs) {{ … }}",
                graph.modules()[ENTRY].source().path()
            ),
        })?;
        code = format!("{MAKE_GLOBAL}({default});");
    }
    for name in POLICY_NAMES {
        if let Some(variable) = export(name) {
            code += &format!("globalThis.{name}={variable};");
        }
    }
    Ok(code + "})();")
}

/// The name of each variable of a module that needs another. `members` are the variables that it reaches
/// through namespaces.
fn new_names<'m>(
    index: usize,
    module: &Module<'_>,
    imports: &Imports,
    members: impl Iterator<Item = &'m String>,
    names: &mut Names,
) -> Vec<(SymbolId, String)> {
    let scoping = module.scoping();
    let own = scoping
        .symbol_ids()
        .filter(|symbol| module.is_own_variable(*symbol))
        .map(|symbol| (symbol, Target::Variable(index, symbol)));
    let mut renamed: Vec<(SymbolId, String)> = own
        .chain(imports.iter().copied())
        .filter(|(symbol, target)| scoping.symbol_name(*symbol) != names.of(*target))
        .map(|(symbol, target)| (symbol, names.of(target).into()))
        .collect();
    // An inner variable must not hide a name that the module did not use before.
    let mut brought_in: HashSet<String> = members.cloned().collect();
    brought_in.extend(renamed.iter().map(|(_, name)| name.clone()));
    for symbol in scoping.symbol_ids() {
        let name = scoping.symbol_name(symbol);
        if scoping.symbol_scope_id(symbol) != scoping.root_scope_id() && brought_in.contains(name) {
            renamed.push((symbol, names.unused(name)));
        }
    }
    renamed
}
