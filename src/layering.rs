//! Holds the source to the layers that `docs/internals/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;
use syn::{Item, UseTree};

/// Of a module or an item, from the crate's root.
type ItemPath = Vec<String>;

/// For each module of the product, the paths of this crate that it names.
fn imports() -> BTreeMap<ItemPath, Vec<ItemPath>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = BTreeMap::new();
    for entry in ignore::Walk::new(&root).map(Result::unwrap) {
        let file = entry.path().strip_prefix(&root).unwrap();
        let module = file.with_extension("");
        let module = module.iter().map(|it| it.to_str().unwrap().to_owned());
        let module = Vec::from_iter(module.filter(|it| it != "mod" && it != "lib"));
        if file.extension().is_some_and(|it| it == "rs") && !module.iter().any(|it| it == "tests") {
            let mut names = Names::default();
            names.visit_file(&syn::parse_file(&fs::read_to_string(entry.path()).unwrap()).unwrap());
            let paths = names.0.iter().map(|path| absolute(&module, path)).collect();
            imports.insert(module, paths);
        }
    }
    imports
}

#[derive(Default)]
struct Names(Vec<ItemPath>);

impl Names {
    fn add(&mut self, mut path: ItemPath, tree: &UseTree) {
        match tree {
            UseTree::Path(it) => {
                return self.add([path, vec![it.ident.to_string()]].concat(), &it.tree);
            }
            UseTree::Group(it) => return it.items.iter().for_each(|it| self.add(path.clone(), it)),
            UseTree::Name(it) => path.push(it.ident.to_string()),
            UseTree::Rename(it) => path.push(it.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        self.0.push(path);
    }
}

impl Visit<'_> for Names {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(it) => self.add(Vec::new(), &it.tree),
            Item::Mod(_) => {}
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        if names.len() > 1 && ["crate", "super"].contains(&&*names[0]) {
            self.0.push(names);
        }
        syn::visit::visit_path(self, path);
    }
}

fn absolute(module: &[String], path: &[String]) -> ItemPath {
    let mut absolute = module.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            "self" => {}
            _ => absolute.push(name.clone()),
        }
    }
    absolute
}

/// The module that defines an item, however it is exported again.
fn owner(path: &[String], imports: &BTreeMap<ItemPath, Vec<ItemPath>>) -> ItemPath {
    let length = (0..=path.len())
        .rfind(|&it| imports.contains_key(&path[..it]))
        .unwrap();
    let module = &path[..length];
    let is_export = |it: &&ItemPath| {
        it.last() == path.get(length) && it.len() > length + 1 && it.starts_with(module)
    };
    let export = imports[module]
        .iter()
        .filter(is_export)
        .find(|it| imports.contains_key(&it[..=length]));
    export.map_or(module.to_vec(), |it| owner(it, imports))
}

/// Pairs of a module and one beside it that it uses, itself or through what is inside either.
fn uses_between_neighbours() -> BTreeSet<(ItemPath, ItemPath)> {
    let (imports, mut uses) = (imports(), BTreeSet::new());
    for (user, paths) in &imports {
        for used in paths.iter().map(|path| owner(path, &imports)) {
            let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if let (Some(user), Some(used)) = (user.get(..=shared), used.get(..=shared)) {
                uses.insert((user.to_vec(), used.to_vec()));
            }
        }
    }
    uses
}

#[test]
fn each_layer_uses_only_those_that_are_declared_before_it() {
    let root = syn::parse_file(include_str!("lib.rs")).unwrap();
    let layers = Vec::from_iter(root.items.iter().filter_map(|item| match item {
        Item::Mod(it) => Some(it.ident.to_string()),
        _ => None,
    }));
    let rank = |module: &ItemPath| layers.iter().position(|it| *it == module[0]);
    let mut uses = uses_between_neighbours();
    uses.retain(|(user, _)| user.len() == 1 && user[0] != "main");
    assert!(uses.contains(&(vec!["engine".into()], vec!["runner".into()])));
    uses.retain(|(user, used)| rank(user) < rank(used));
    assert!(uses.is_empty(), "{uses:?}");
}

#[test]
fn no_modules_of_the_engine_the_runners_or_a_language_use_each_other_in_a_circle() {
    let mut uses = uses_between_neighbours();
    uses.retain(|(user, _)| user.len() > 1 && ["engine", "lang", "runner"].contains(&&*user[0]));
    assert!(uses.len() > 100);
    // What remains once nothing can be taken from either end lies on a circle.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        let count = uses.len();
        uses.retain(|(from, to)| used.contains(from) && users.contains(to));
        if uses.len() == count {
            break;
        }
    }
    assert!(uses.is_empty(), "{uses:?}");
}
