//! Values that fit a type, as far as the syntax shows what the type is.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{ReturnType, Signature, Type, TypeParamBound};

use super::Declarations;
use crate::lang::rust::syntax::{first_argument, is_literal, last_name, type_arguments, type_name};

pub const DEFAULT: &str = "Default::default()";
/// Aliases may refer to each other.
const DEEPEST_TYPE: usize = 8;

pub struct Types<'a> {
    /// Of this file alone.
    own: Declarations,
    package: &'a Declarations,
    aliases: HashMap<String, Type>,
    /// Those at the top of the file, whose fields all of the file can name.
    structs: HashMap<String, syn::ItemStruct>,
    functions: HashSet<String>,
    owner: Owner,
}

/// The `impl` block or trait being visited.
#[derive(Default)]
pub struct Owner {
    self_type: Option<Type>,
    associated: HashMap<String, Type>,
    parameters: Vec<String>,
}

pub struct Fitting {
    pub values: Vec<String>,
    /// An `impl Trait`, whose hidden type the values do not share.
    pub is_opaque: bool,
}

impl<'a> Types<'a> {
    pub fn declared_in(file: &syn::File, package: &'a Declarations) -> Self {
        let structs = file.items.iter().filter_map(|item| match item {
            syn::Item::Struct(it) => Some((it.ident.to_string(), it.clone())),
            _ => None,
        });
        let mut types = Self {
            own: Declarations::default(),
            package,
            aliases: HashMap::new(),
            structs: structs.collect(),
            functions: HashSet::new(),
            owner: Owner::default(),
        };
        types.own.learn(file);
        types.visit_file(file);
        types
    }

    /// Whether the file defines or imports this name.
    pub fn names_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    /// Whether the package has a type of this name, which is then not the standard library's.
    pub fn declares(&self, name: &str) -> bool {
        self.own.defaults.declares(name) || self.package.defaults.declares(name)
    }

    /// What the file says, or else its package.
    pub fn declared<'s, T>(&'s self, ask: impl Fn(&'s Declarations) -> Option<T>) -> Option<T> {
        ask(&self.own).or_else(|| ask(self.package))
    }

    /// The variant that follows this one in its enum, if neither has fields.
    pub fn sibling(&self, path: &syn::Path) -> Option<&str> {
        let owner = match path.segments.iter().nth_back(1)?.ident.to_string() {
            name if name == "Self" => type_name(self.owner.self_type.as_ref()?),
            name => name,
        };
        let name = last_name(path);
        match (
            self.declared(|it| it.unit_variants(&owner)),
            owner.as_str(),
            name.as_str(),
        ) {
            (Some(variants @ [_, _, ..]), ..) => {
                let position = variants.iter().position(|it| *it == name)?;
                Some(&variants[(position + 1) % variants.len()])
            }
            (None, "Ordering", "Less") => Some("Greater"),
            (None, "Ordering", "Equal" | "Greater") => Some("Less"),
            _ => None,
        }
    }

    /// Whether this names a struct of the file whose default is that of each of its fields.
    pub fn derives_default(&self, path: &syn::Path) -> bool {
        let name = match (path.get_ident(), &self.owner.self_type) {
            (Some(name), Some(owner)) if name == "Self" => type_name(owner),
            (Some(name), _) => name.to_string(),
            (None, _) => return false,
        };
        self.own.defaults.derives_default(&name)
    }

    pub fn enter_impl(&mut self, block: &syn::ItemImpl) -> Owner {
        let associated = block.items.iter().filter_map(|item| match item {
            syn::ImplItem::Type(it) => Some((it.ident.to_string(), it.ty.clone())),
            _ => None,
        });
        let owner = Owner {
            self_type: Some((*block.self_ty).clone()),
            associated: associated.collect(),
            parameters: parameters(&block.generics),
        };
        std::mem::replace(&mut self.owner, owner)
    }

    pub fn enter_trait(&mut self, definition: &syn::ItemTrait) -> Owner {
        let owner = Owner {
            parameters: parameters(&definition.generics),
            ..Owner::default()
        };
        std::mem::replace(&mut self.owner, owner)
    }

    pub fn leave(&mut self, outer: Owner) {
        self.owner = outer;
    }

    pub fn results_of(&self, signature: &Signature) -> Fitting {
        let ReturnType::Type(_, result) = &signature.output else {
            return Fitting {
                values: vec!["()".to_owned()],
                is_opaque: false,
            };
        };
        let mut values = self.values(result, &parameters(&signature.generics), 0);
        // In `default` itself that call would only recurse, and a `const fn` cannot make it.
        if signature.ident == "default" || signature.constness.is_some() {
            values.retain(|value| {
                !value.contains(DEFAULT)
                    && !value.contains(".into()")
                    && !value.contains("from([")
                    && !value.contains("leak(")
            });
        }
        Fitting {
            values,
            is_opaque: matches!(**result, Type::ImplTrait(_)),
        }
    }

    /// For a result that has no other value: a struct of the file, with every field empty. A body
    /// that fills in the fields itself may give just that, and so gets none.
    pub fn blank_result(&self, signature: &Signature, body: &str) -> Option<String> {
        let ReturnType::Type(_, result) = &signature.output else {
            return None;
        };
        let Type::Path(outer) = &**result else {
            return None;
        };
        let is_fallible = self.is_result(&last_name(&outer.path));
        let wanted = match is_fallible {
            true => first_argument(&outer.path)?,
            false => result,
        };
        let written = wanted.to_token_stream().to_string();
        let name = match written.as_str() {
            "Self" => type_name(self.owner.self_type.as_ref()?),
            _ => written.clone(),
        };
        let definition = self.structs.get(&name)?;
        let body = String::from_iter(body.split_whitespace());
        let fills_in = |name: &str| body.contains(&format!("{name}{{"));
        let is_generic = !definition.generics.params.is_empty()
            || parameters(&signature.generics).contains(&name)
            || self.owner.parameters.contains(&name);
        // A result that no input decides, as that of `Self::empty()`, may be the empty one.
        let is_bare_call = !body.contains(['.', ';']) && body.contains("()");
        let is_fixed = signature.inputs.is_empty() || is_bare_call;
        if is_fixed || is_generic || fills_in(&name) || fills_in("Self") {
            return None;
        }
        let fields = definition.fields.iter().map(|field| {
            let value = self.values(&field.ty, &[], 0).into_iter().next()?;
            let value = match value.as_str() {
                plain if is_literal(plain) || plain == "None" => plain,
                // The function may not see the type under the name that the struct gives it.
                new if new.ends_with("::new()") && signature.constness.is_none() => DEFAULT,
                _ => return None,
            };
            let is_certain = !field.attrs.iter().any(|it| it.path().is_ident("cfg"));
            is_certain.then_some(format!("{}: {value}", field.ident.as_ref()?))
        });
        let fields = fields.collect::<Option<Vec<_>>>()?;
        let blank = format!("{written} {{ {} }}", fields.join(", "));
        (!fields.is_empty()).then(|| match is_fallible {
            true => format!("Ok({blank})"),
            false => blank,
        })
    }

    fn is_result(&self, name: &str) -> bool {
        name.ends_with("Result")
            || self.own.is_result_alias(name)
            || self.package.is_result_alias(name)
    }

    fn values(&self, of: &Type, generic: &[String], depth: usize) -> Vec<String> {
        if depth > DEEPEST_TYPE {
            return Vec::new();
        }
        let inner = |of: &Type| self.values(of, generic, depth + 1);
        match of {
            Type::Paren(it) => inner(&it.elem),
            Type::Tuple(it) => {
                let firsts = it.elems.iter().map(|part| inner(part).into_iter().next());
                let parts = firsts.collect::<Option<Vec<_>>>();
                let comma = if it.elems.len() == 1 { "," } else { "" };
                Vec::from_iter(parts.map(|parts| format!("({}{comma})", parts.join(", "))))
            }
            Type::Reference(it) => match (&*it.elem, it.mutability) {
                (Type::Slice(_), None) => list(&["&[]"]),
                (Type::Slice(_), Some(_)) => list(&["&mut []"]),
                (Type::Path(it), None) if it.path.is_ident("str") => list(&["\"\"", "\"fang\""]),
                (target, mutability) => {
                    let values = inner(target)
                        .into_iter()
                        .filter(|it| is_literal(it))
                        .take(2);
                    Vec::from_iter(values.map(|value| match mutability {
                        Some(_) => format!("Box::leak(Box::new({value}))"),
                        None => format!("&{value}"),
                    }))
                }
            },
            Type::Array(it) => {
                let length = it.len.to_token_stream().to_string();
                let values = inner(&it.elem)
                    .into_iter()
                    .filter(|it| is_literal(it))
                    .take(2);
                Vec::from_iter(values.map(|value| format!("[{value}; {length}]")))
            }
            Type::ImplTrait(it) => {
                let iterates = |bound: &TypeParamBound| match bound {
                    TypeParamBound::Trait(it) => last_name(&it.path).ends_with("Iterator"),
                    _ => false,
                };
                let empty = it
                    .bounds
                    .iter()
                    .any(iterates)
                    .then_some("core::iter::empty()");
                list(empty.as_slice())
            }
            Type::Path(it) if it.qself.is_none() => self.named(&it.path, generic, &inner),
            _ => Vec::new(),
        }
    }

    fn named(
        &self,
        path: &syn::Path,
        generic: &[String],
        inner: &dyn Fn(&Type) -> Vec<String>,
    ) -> Vec<String> {
        let names: Vec<_> = path
            .segments
            .iter()
            .map(|it| it.ident.to_string())
            .collect();
        let (written, name) = (names.join("::"), last_name(path));
        let of = |known: Option<&Type>| known.map(inner).unwrap_or_default();
        let wrapped = |wrapper: &str, count| {
            let values = of(first_argument(path)).into_iter().take(count);
            Vec::from_iter(values.map(|value| format!("{wrapper}({value})")))
        };
        match names.first().map(String::as_str) {
            Some("Self") if names.len() == 1 => return of(self.owner.self_type.as_ref()),
            Some("Self") => return of(self.owner.associated.get(&name)),
            _ => {}
        }
        let mut parameters = generic.iter().chain(&self.owner.parameters);
        if parameters.any(|parameter| names.first() == Some(parameter)) {
            return Vec::new();
        }
        let default = || {
            list(
                self.package
                    .defaults
                    .may_have_default(&self.own.defaults, &name)
                    .then_some(DEFAULT)
                    .as_slice(),
            )
        };
        if names.len() == 1 && self.own.defaults.declares(&name) {
            return default();
        }
        if names.len() == 1 && first_argument(path).is_none() && self.aliases.contains_key(&name) {
            return of(self.aliases.get(&name));
        }
        // A collection with one item tells whether a test looks further than at its length.
        let item = || {
            let plain = |of| {
                inner(of)
                    .into_iter()
                    .find(|it| is_literal(it) || it.ends_with(".into()"))
            };
            let arguments = type_arguments(path).take(if name.ends_with("Map") { 2 } else { 1 });
            match &arguments.map(plain).collect::<Option<Vec<_>>>()?[..] {
                [key, value] => Some(format!("({key}, {value})")),
                parts => parts.first().cloned(),
            }
        };
        let holds_text = first_argument(path).is_some_and(|it| type_name(it) == "str");
        match name.as_str() {
            "bool" => list(&["false", "true"]),
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => list(&["0", "1"]),
            "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => list(&["0", "1", "-1"]),
            "f32" | "f64" => list(&["0.0", "1.0", "-1.0"]),
            "char" => list(&["'x'"]),
            "String" => vec![format!("{written}::new()"), "\"fang\".into()".to_owned()],
            "Vec" => Vec::from_iter(
                [format!("{written}::new()")]
                    .into_iter()
                    .chain(item().map(|it| format!("{written}::from([{it}])"))),
            ),
            "BTreeMap" | "BTreeSet" | "HashMap" | "HashSet" | "VecDeque" => {
                let one = item().map(|it| format!("[{it}].into()"));
                Vec::from_iter(default().into_iter().chain(one))
            }
            "Cow" if holds_text => list(&[DEFAULT, "\"fang\".into()"]),
            "Box" | "Rc" | "Arc" if holds_text => list(&["\"\".into()", "\"fang\".into()"]),
            "Poll" => wrapped(&format!("{written}::Ready"), 2),
            "Option" => [list(&["None"]), wrapped("Some", 2)].concat(),
            "Box" | "Rc" | "Arc" => wrapped(&format!("{written}::new"), 2),
            "Ordering" => ["Equal", "Less"]
                .map(|it| format!("{written}::{it}"))
                .into(),
            "Result" if first_argument(path).is_none() => list(&["Ok(())"]),
            _ if self.is_result(&name) => wrapped("Ok", 3),
            _ => default(),
        }
    }
}

impl<'ast> Visit<'ast> for Types<'_> {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        match item {
            syn::Item::Type(it) => {
                drop(self.aliases.insert(it.ident.to_string(), (*it.ty).clone()))
            }
            syn::Item::Fn(it) => drop(self.functions.insert(it.sig.ident.to_string())),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_use_name(&mut self, name: &'ast syn::UseName) {
        self.functions.insert(name.ident.to_string());
    }
}

fn parameters(generics: &syn::Generics) -> Vec<String> {
    generics
        .type_params()
        .map(|it| it.ident.to_string())
        .collect()
}

fn list(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}
