//! What a file shows of the names that it uses.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;

use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ModModule, Stmt, StmtClassDef};

use super::syntax::{is_constant_name, last_name};

#[derive(Default)]
pub struct Names<'a> {
    /// By class: the members of an enum of the file, or the `Class.CONSTANT`s that it mentions.
    members: HashMap<&'a str, BTreeSet<&'a str>>,
    /// Each enum's members that repeat the value of another.
    aliases: HashSet<(&'a str, &'a str)>,
    modules: HashSet<&'a str>,
    /// By the last name of the object that they are taken from.
    attributes: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Names<'a> {
    pub fn of(module: &'a ModModule) -> Self {
        let mut names = Self::default();
        names.visit_body(&module.body);
        for (class, alias) in std::mem::take(&mut names.aliases) {
            names.members.entry(class).or_default().remove(alias);
        }
        names
    }

    /// The next member in the alphabet, so that moving code changes no mutant.
    pub fn sibling(&self, class: &str, member: &str) -> Option<&'a str> {
        let members = self.members.get(class).filter(|it| it.contains(member))?;
        let mut later = members.range::<str, _>((Bound::Excluded(member), Bound::Unbounded));
        let next = later.next().or(members.first());
        next.copied().filter(|it| *it != member)
    }

    pub fn is_module(&self, name: &str) -> bool {
        self.modules.contains(name)
    }

    pub fn attributes_of(&self, object: &str) -> impl Iterator<Item = &'a str> {
        self.attributes.get(object).into_iter().flatten().copied()
    }

    fn add_enum(&mut self, class: &'a StmtClassDef) {
        let mut values = HashSet::new();
        for member in class.body.iter().filter_map(Stmt::as_assign_stmt) {
            let (class, name) = (class.name.as_str(), last_name(&member.targets[0]));
            let value = ComparableExpr::from(&*member.value);
            if !member.value.is_call_expr()
                && (member.value.is_name_expr() || !values.insert(value))
            {
                self.aliases.insert((class, name));
            } else if !name.is_empty() && !name.starts_with('_') {
                self.members.entry(class).or_default().insert(name);
            }
        }
    }
}

impl<'a> Visitor<'a> for Names<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let is_enum = |base: &Expr| {
            ["Enum", "Choices"]
                .iter()
                .any(|it| last_name(base).ends_with(it))
        };
        match statement {
            Stmt::ClassDef(class) if class.bases().iter().any(is_enum) => self.add_enum(class),
            Stmt::Import(import) => {
                let bound = import
                    .names
                    .iter()
                    .map(|it| it.asname.as_ref().unwrap_or(&it.name));
                self.modules.extend(bound.flat_map(|it| it.split('.')));
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Attribute(attribute) = expr {
            let (object, name) = (last_name(&attribute.value), attribute.attr.as_str());
            self.attributes.entry(object).or_default().insert(name);
            if object.starts_with(char::is_uppercase) && is_constant_name(name) {
                self.members.entry(object).or_default().insert(name);
            }
        }
        visitor::walk_expr(self, expr);
    }
}
