//! What a file imports and defines, also where part of it does not parse. Pure.

use std::collections::BTreeSet;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Stmt, StringLiteral};

use super::{last_name, parse_leniently};

#[derive(Default)]
pub struct Summary {
    /// Dotted names from anywhere in the file: `os.path`, `alembic.context`, `.base.*`.
    pub imports: BTreeSet<String>,
    /// The names of the top-level functions.
    pub functions: Vec<String>,
    /// The names of the top-level classes that have no base but `object`.
    pub bare_classes: Vec<String>,
}

impl Summary {
    pub fn of(text: &str) -> Self {
        let mut summary = Self::default();
        let Some(parsed) = parse_leniently(text) else {
            return summary;
        };
        summary.visit_body(parsed.suite());
        for statement in parsed.suite() {
            match statement {
                Stmt::FunctionDef(it) => summary.functions.push(it.name.to_string()),
                Stmt::ClassDef(it) if it.bases().iter().all(|it| last_name(it) == "object") => {
                    summary.bare_classes.push(it.name.to_string());
                }
                _ => {}
            }
        }
        summary
    }

    /// The first part of each absolute import.
    pub fn imported_packages(&self) -> impl Iterator<Item = &str> {
        let firsts = self.imports.iter().filter_map(|it| it.split('.').next());
        firsts.filter(|first| !first.is_empty())
    }
}

impl Visitor<'_> for Summary {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(it) => {
                (self.imports).extend(it.names.iter().map(|it| it.name.to_string()))
            }
            Stmt::ImportFrom(it) => {
                let dots = ".".repeat(it.level as usize);
                let module = it.module.as_deref().unwrap_or_default();
                let names = it.names.iter();
                (self.imports).extend(names.map(|it| format!("{dots}{module}.{}", it.name)));
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    /// A string may be the script of a child process.
    fn visit_string_literal(&mut self, literal: &StringLiteral) {
        let script = Some(&*literal.value).filter(|it| it.contains("import ") && it.contains('\n'));
        self.imports
            .extend(script.into_iter().flat_map(|it| Self::of(it).imports));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, packages: &[&str]) {
        let summary = Summary::of(text);
        assert_eq!(Vec::from_iter(summary.imported_packages()), packages);
    }

    #[test]
    fn each_form_of_import_gives_its_top_level_name() {
        check("def f():\n    from api.v1 import a", &["api"]);
        check("import os.path as p, api  # why", &["api", "os"]);
        check("if a: import api; import \\\n os", &["api", "os"]);
        check("run('''\n    import api\n    api.f()\n''')", &["api"]);
        check("print 'old'\nimport api", &["api"]);
        check("important = 1\nfrom . import api\n# import os", &[]);
    }

    #[test]
    fn only_top_level_definitions_are_listed() {
        let summary = Summary::of(
            "async def a(): ...\nclass B(\n object): ...\nclass C(B):\n def d(s): ...\n'''\ndef e(): ...'''",
        );
        assert_eq!(summary.functions, ["a"]);
        assert_eq!(summary.bare_classes, ["B"]);
    }
}
