//! Follows `mod` declarations from a package's crate roots to all of its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

use super::normalize;
use crate::lang::Context;
use crate::lang::rust::cfg::{Cfg, unfold};
use crate::lang::rust::mutate::Declarations;
use crate::lang::rust::syntax::with_file;
use crate::lang::text::read_text;

/// A file may declare itself as its own module.
const DEEPEST_MODULE: usize = 64;

#[derive(Default)]
pub struct ModuleTree {
    pub declarations: Declarations,
    /// For each file, the condition of each way in which it is declared.
    routes: HashMap<PathBuf, Vec<Cfg>>,
    support: Vec<PathBuf>,
    included: Vec<PathBuf>,
    unparsable: Option<PathBuf>,
}

struct Declared {
    file: PathBuf,
    /// Where the modules that the file declares are.
    folder: PathBuf,
    cfg: Cfg,
}

impl ModuleTree {
    pub fn of(package: &Package, context: &Context) -> Self {
        let mut tree = Self::default();
        for target in &package.targets {
            let file = normalize(target.src_path.as_std_path());
            if is_support(target) {
                let mut own = Self::default();
                own.add(Declared::at(file, Cfg::ALWAYS), 0, context);
                tree.support.extend(own.routes.into_keys());
                continue;
            }
            let features = target
                .required_features
                .iter()
                .filter(|it| !it.contains('/'));
            let test = target.is_test().then(|| Cfg::Set("test".to_owned()));
            let cfg = Cfg::All(features.map(|it| Cfg::feature(it)).chain(test).collect());
            tree.add(Declared::at(file, cfg), 0, context);
        }
        tree
    }

    /// The condition under which the file is compiled, or `None` inside for a bench, an example
    /// or a build script.
    pub fn place_of(&self, file: &Path) -> Option<Option<Cfg>> {
        match self.routes.get(file).map(Vec::as_slice) {
            Some([only]) => Some(Some(only.clone())),
            Some(routes) => Some(Some(Cfg::Any(routes.to_vec()))),
            None => self.support.iter().any(|it| it == file).then_some(None),
        }
    }

    pub fn is_included(&self, file: &Path) -> bool {
        self.included.iter().any(|it| it == file)
    }

    /// Why the tree may lack a file.
    pub fn gap(&self) -> Option<String> {
        let name = self.unparsable.as_ref()?.file_name()?.display();
        Some(format!("may be a module of {name}, which does not parse"))
    }

    fn add(&mut self, module: Declared, depth: usize, context: &Context) {
        let Some(text) = read_text(&context.source_of(&module.file)) else {
            return;
        };
        let file_folder = module.file.parent().unwrap_or(&module.file);
        let mut reader = Reader {
            file_folder,
            path_base: file_folder.to_owned(),
            folder: module.folder.clone(),
            cfg: module.cfg.clone(),
            found: Vec::new(),
            included: Vec::new(),
        };
        let read = with_file(&text, |file| {
            reader.cfg = reader.cfg.clone().and(Cfg::of(&file.attrs));
            reader.visit_file(file);
            if !reader.cfg.is_test_only() {
                self.declarations.learn(file);
            }
        });
        if read.is_err() && !module.cfg.is_test_only() {
            self.unparsable.get_or_insert(module.file.clone());
        }
        let routes = self.routes.entry(module.file.clone()).or_default();
        if routes.contains(&reader.cfg) || routes.len().max(depth) > DEEPEST_MODULE {
            return;
        }
        routes.push(reader.cfg);
        self.included.extend(reader.included);
        for declared in reader.found {
            self.add(declared, depth + 1, context);
        }
    }
}

fn is_support(target: &Target) -> bool {
    target.is_bench() || target.is_example() || target.is_custom_build()
}

impl Declared {
    /// A crate root or a file named by `#[path]`, whose modules lie beside it.
    fn at(file: PathBuf, cfg: Cfg) -> Self {
        let folder = file.parent().unwrap_or(&file).to_owned();
        Self { file, folder, cfg }
    }
}

struct Reader<'a> {
    file_folder: &'a Path,
    /// What a `#[path]` here is relative to.
    path_base: PathBuf,
    folder: PathBuf,
    cfg: Cfg,
    found: Vec<Declared>,
    included: Vec<PathBuf>,
}

impl Reader<'_> {
    fn by_name(&mut self, name: &str, cfg: Cfg) {
        let folder = self.folder.join(name);
        for file in [
            self.folder.join(format!("{name}.rs")),
            folder.join("mod.rs"),
        ] {
            let (folder, cfg) = (folder.clone(), cfg.clone());
            self.found.push(Declared { file, folder, cfg });
        }
    }

    /// Reads items out of a call such as `cfg_if! { if #[cfg(unix)] { mod unix; } else { .. } }`.
    fn macro_items(&mut self, tokens: TokenStream) {
        if let Ok(file) = syn::parse2::<syn::File>(tokens.clone()) {
            return self.visit_file(&file);
        }
        let outer = self.cfg.clone();
        let (mut own, mut earlier) = (None, Vec::new());
        for token in tokens {
            let TokenTree::Group(group) = token else {
                continue;
            };
            if let Ok(meta) = syn::parse2::<syn::MetaList>(group.stream())
                && meta.path.is_ident("cfg")
            {
                own = meta.parse_args::<Cfg>().ok();
            } else if let Ok(file) = syn::parse2::<syn::File>(group.stream()) {
                let failed = earlier.iter().cloned().map(Box::new).map(Cfg::Not);
                self.cfg = failed.chain(own.clone()).fold(outer.clone(), Cfg::and);
                self.visit_file(&file);
                earlier.extend(own.take());
            }
        }
        self.cfg = outer;
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let name = module.ident.unraw().to_string();
        let mut cfg = self.cfg.clone().and(Cfg::of(&module.attrs));
        let paths = unfold(&module.attrs)
            .into_iter()
            .filter_map(|(when, meta)| {
                let pair = meta
                    .require_name_value()
                    .ok()
                    .filter(|it| it.path.is_ident("path"))?;
                let path: syn::LitStr =
                    syn::parse2(quote::ToTokens::to_token_stream(&pair.value)).ok()?;
                Some((when, normalize(&self.path_base.join(path.value()))))
            });
        let paths: Vec<_> = paths.collect();
        if module.content.is_some() {
            let named = paths.into_iter().next().map(|(_, path)| path);
            let folder = named.unwrap_or_else(|| self.folder.join(&name));
            let mut inner = Reader {
                file_folder: self.file_folder,
                path_base: folder.clone(),
                folder,
                cfg,
                found: Vec::new(),
                included: Vec::new(),
            };
            visit::visit_item_mod(&mut inner, module);
            self.included.extend(inner.included);
            return self.found.append(&mut inner.found);
        }
        for (when, file) in paths {
            self.found
                .push(Declared::at(file, cfg.clone().and(when.clone())));
            if when == Cfg::ALWAYS {
                return;
            }
            cfg = cfg.and(Cfg::Not(Box::new(when)));
        }
        self.by_name(&name, cfg);
    }

    fn visit_item_macro(&mut self, call: &'ast syn::ItemMacro) {
        let outer = self.cfg.clone();
        self.cfg = outer.clone().and(Cfg::of(&call.attrs));
        if !call.mac.path.is_ident("include") {
            self.macro_items(call.mac.tokens.clone());
        } else if let Ok(path) = call.mac.parse_body::<syn::LitStr>() {
            let file = normalize(&self.file_folder.join(path.value()));
            self.included.push(file.clone());
            self.found.push(Declared::at(file, self.cfg.clone()));
        }
        self.cfg = outer;
    }
}
