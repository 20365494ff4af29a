//! No two parts of the crate import each other, so each can be read without those above it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::{Item, UseTree};

type ModulePath = Vec<String>;

fn flatten(tree: &UseTree, prefix: ModulePath, paths: &mut Vec<ModulePath>) {
    let with = |name: &syn::Ident| [prefix.clone(), vec![name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, with(&path.ident), paths),
        UseTree::Name(name) => paths.push(with(&name.ident)),
        UseTree::Rename(rename) => paths.push(with(&rename.ident)),
        UseTree::Glob(_) => paths.push(prefix),
        UseTree::Group(group) => {
            for tree in &group.items {
                flatten(tree, prefix.clone(), paths);
            }
        }
    }
}

/// `path` from the crate's root. One that names another crate comes out as a module that does not exist.
fn from_root(module: &[String], path: ModulePath) -> ModulePath {
    let mut whole = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => whole.clear(),
            "super" => drop(whole.pop()),
            "self" => {}
            _ => whole.push(segment),
        }
    }
    whole
}

/// A fixture may import any part, as the tests inside a file may.
fn is_for_tests(module: &syn::ItemMod) -> bool {
    module.attrs.iter().any(|attribute| {
        attribute.path().is_ident("cfg")
            && attribute
                .parse_args::<syn::Ident>()
                .is_ok_and(|condition| condition == "test")
    })
}

/// Adds what the module in `file` imports, and does the same for the modules that it declares.
fn read(file: &Path, module: ModulePath, imports: &mut BTreeMap<ModulePath, Vec<ModulePath>>) {
    let mut paths = Vec::new();
    for item in syn::parse_file(&std::fs::read_to_string(file).unwrap())
        .unwrap()
        .items
    {
        match item {
            Item::Use(item) => flatten(&item.tree, Vec::new(), &mut paths),
            Item::Mod(child) if child.content.is_none() && !is_for_tests(&child) => {
                let name = child.ident.to_string();
                let candidates = [format!("{name}.rs"), format!("{name}/mod.rs")]
                    .map(|path| file.with_file_name(path));
                // A module that a `path` attribute picks has no such file, and is left out.
                if let Some(found) = candidates.iter().find(|path| path.exists()) {
                    read(found, [module.clone(), vec![name]].concat(), imports);
                }
            }
            _ => {}
        }
    }
    let paths = paths
        .into_iter()
        .map(|path| from_root(&module, path))
        .collect();
    imports.insert(module, paths);
}

/// Where an item is defined, after following any `use` that only passes it on.
fn definition(imports: &BTreeMap<ModulePath, Vec<ModulePath>>, path: &ModulePath) -> ModulePath {
    let Some((name, module)) = path.split_last() else {
        return Vec::new();
    };
    let mut passed_on = imports.get(module).into_iter().flatten();
    match passed_on.find(|other| other.last() == Some(name) && *other != path) {
        Some(other) => definition(imports, other),
        None => path.clone(),
    }
}

fn reaches(edges: &BTreeSet<(ModulePath, ModulePath)>, from: &ModulePath, to: &ModulePath) -> bool {
    let mut seen = BTreeSet::from([from]);
    let mut unvisited = vec![from];
    while let Some(module) = unvisited.pop() {
        for (_, next) in edges.iter().filter(|(importer, _)| importer == module) {
            if seen.insert(next) {
                unvisited.push(next);
            }
        }
    }
    seen.contains(to)
}

#[test]
fn imports_run_one_way() {
    let mut imports = BTreeMap::new();
    read(
        &PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"),
        Vec::new(),
        &mut imports,
    );

    // Each edge joins the two children of the lowest module that holds both the importer and the item.
    let mut edges = BTreeSet::new();
    for (module, paths) in &imports {
        for item in paths.iter().map(|path| definition(&imports, path)) {
            let shared = module.iter().zip(&item).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), item.get(..=shared))
                && imports.contains_key(to)
            {
                edges.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    let path = |text: &str| text.split("::").map(String::from).collect::<ModulePath>();
    assert!(edges.contains(&(path("host::matches"), path("host::seats"))));

    let in_cycles: Vec<String> = edges
        .iter()
        .filter(|(from, to)| reaches(&edges, to, from))
        .map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::")))
        .collect();
    assert!(in_cycles.is_empty(), "{in_cycles:#?}");
}
