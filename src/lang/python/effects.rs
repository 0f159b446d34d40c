//! Finds the writes in Python code that can outlive a test. Pure.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprCall, Stmt};

use super::mutate::{dotted_name, is_logging_call, last_name, parse, span, without_await};
use crate::lang::effect_graph::{EffectGraph, Vertex};
use crate::model::{Candidate, Effects, Source, Span};

const CONSTRUCTORS: &[&str] = &["__init__", "__new__", "__post_init__", "__setstate__"];

pub fn effects(source: &Source, edits: &[&Candidate]) -> Vec<Effects> {
    let Ok(parsed) = parse(source) else {
        return vec![Effects::UNKNOWN; edits.len()];
    };
    let mut walker = Walker::default();
    walker.visit_body(parsed.suite());
    walker.graph.effects_of(edits)
}

/// The state that changes if a value is changed in place. A new object has none.
type Referent = Option<Vertex>;

#[derive(Default)]
struct Walker<'a> {
    graph: EffectGraph,
    /// The dotted name that each imported name stands for.
    imports: HashMap<&'a str, Vec<&'a str>>,
    scope: Scope<'a>,
}

#[derive(Default)]
struct Scope<'a> {
    /// The class whose body this is.
    class: Option<&'a str>,
    function: Option<&'a str>,
    locals: HashMap<&'a str, Referent>,
    /// Names declared `global` or `nonlocal`.
    globals: HashSet<&'a str>,
    /// How many statements of this scope hold the current node.
    depth: usize,
}

impl<'a> Visitor<'a> for Walker<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.graph.enter(span(statement));
        self.scope.depth += 1;
        self.statement(statement);
        self.scope.depth -= 1;
        self.graph.leave();
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Call(call) => return self.call(call, false),
            Expr::Name(name) if self.scope.function.is_some() => self.graph.read(&name.id),
            Expr::Named(it) => self.assign_value(&it.target, &it.value),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_with_item(&mut self, item: &'a ast::WithItem) {
        self.visit_expr(&item.context_expr);
        if let Some(target) = &item.optional_vars {
            self.assign_part(target, &item.context_expr);
        }
    }

    fn visit_annotation(&mut self, _: &'a Expr) {}
}

impl<'a> Walker<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => return self.function(function),
            Stmt::ClassDef(class) => {
                self.decorators(&class.decorator_list);
                let scope = Scope {
                    class: Some(&class.name),
                    ..Scope::default()
                };
                return self.visit_scope(scope, &class.body);
            }
            Stmt::Expr(it) => {
                if let Expr::Call(call) = without_await(&it.value) {
                    return self.call(call, true);
                }
            }
            Stmt::Assign(it) => {
                self.visit_expr(&it.value);
                let referent = self.referent(&it.value);
                return (it.targets.iter()).for_each(|target| self.assign(target, referent));
            }
            Stmt::AnnAssign(it) => {
                if let Some(value) = &it.value {
                    self.assign_value(&it.target, value);
                }
            }
            Stmt::AugAssign(it) => self.assign_value(&it.target, &it.target),
            Stmt::Delete(it) => {
                (it.targets.iter()).for_each(|target| self.assign(target, None));
            }
            Stmt::For(it) => {
                self.graph.mark_loop();
                self.assign_part(&it.target, &it.iter);
            }
            Stmt::While(_) => self.graph.mark_loop(),
            Stmt::Break(_) | Stmt::Continue(_) => self.graph.jump_in_loop(),
            Stmt::Return(it) => {
                self.graph.leave_function(it.value.is_some());
                let returned = it.value.as_ref().and_then(|value| self.referent(value));
                if let Some((function, returned)) = self.scope.function.zip(returned) {
                    let result = self.graph.result_of(function);
                    self.graph.include(result, returned);
                }
            }
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                (self.scope.globals).extend(names.iter().map(ast::Identifier::as_str));
            }
            Stmt::Import(it) => self.import(None, &it.names),
            Stmt::ImportFrom(it) => {
                let absolute = it.module.as_deref().filter(|_| it.level == 0);
                self.import(Some(absolute.unwrap_or_default()), &it.names);
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn import(&mut self, module: Option<&'a str>, aliases: &'a [ast::Alias]) {
        for alias in aliases {
            let path = module.into_iter().chain([alias.name.as_str()]);
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            (self.imports).insert(name, path.flat_map(|it| it.split('.')).collect());
        }
    }

    fn function(&mut self, function: &'a ast::StmtFunctionDef) {
        let name = function.name.as_str();
        let constructed = self.scope.class.filter(|_| CONSTRUCTORS.contains(&name));
        self.decorators(&function.decorator_list);
        self.graph.mark_function(name);
        if let Some(class) = constructed {
            self.graph.define(class);
        }
        let passed = Some(self.graph.arguments_of(name));
        let mut locals = HashMap::new();
        for parameter in &*function.parameters {
            let name = parameter.name().as_str();
            let is_new = parameter.is_variadic() || (constructed.is_some() && name == "self");
            // Callers in other files are not seen, so the parameter's name stands for what they pass.
            let named = self.state(name);
            locals.insert(name, self.graph.union(named, passed).filter(|_| !is_new));
        }
        let scope = Scope {
            function: Some(name),
            locals,
            ..Scope::default()
        };
        self.visit_scope(scope, &function.body);
    }

    /// Decorators may store their arguments, and a test compare them. So each text or name is a
    /// state, and all other values are one, since edits of any two numbers can cancel.
    fn decorators(&mut self, decorators: &[ast::Decorator]) {
        for call in decorators
            .iter()
            .filter_map(|it| it.expression.as_call_expr())
        {
            let (name, whole) = (last_name(&call.func), span(&call.arguments));
            let arguments = Vec::from_iter(call.arguments.iter_source_order());
            for (position, argument) in arguments.iter().enumerate() {
                let text = argument.value().as_string_literal_expr();
                let text = text.map_or(last_name(argument.value()), |it| it.value.to_str());
                // An edit that drops it takes a comma too.
                let start = arguments[..position]
                    .last()
                    .map_or(whole.start, |it| span(it).end);
                let end = arguments
                    .get(position + 1)
                    .map_or(whole.end, |it| span(it).start);
                let own = Effects::on(&format!("the argument {text}"));
                (self.graph).mark_decorator_argument(Span::new(start, end), name, own);
            }
        }
    }

    fn visit_scope(&mut self, scope: Scope<'a>, body: &'a [Stmt]) {
        let outer = std::mem::replace(&mut self.scope, scope);
        self.visit_body(body);
        self.scope = outer;
    }

    fn assign_value(&mut self, target: &'a Expr, value: &Expr) {
        let referent = self.referent(value);
        self.assign(target, referent);
    }

    /// A new container can hold old objects, which then go by the name of the variable.
    fn assign_part(&mut self, target: &'a Expr, whole: &Expr) {
        let referent = self.referent(whole);
        let referent = referent.or_else(|| self.state(last_name(target)));
        self.assign(target, referent);
    }

    fn assign(&mut self, target: &'a Expr, referent: Referent) {
        match target {
            Expr::Name(name) if self.scope.globals.contains(name.id.as_str()) => {
                self.graph.write(Effects::on(&name.id));
            }
            Expr::Name(name) if self.scope.function.is_some() => {
                self.graph.set(&name.id);
                let is_conditional = self.scope.depth > 1;
                let earlier = self.scope.locals.get(name.id.as_str()).copied().flatten();
                let referent = self
                    .graph
                    .union(referent, earlier.filter(|_| is_conditional));
                self.scope.locals.insert(&name.id, referent);
            }
            Expr::Attribute(it) => {
                self.visit_expr(&it.value);
                // It may be a property.
                self.graph.call(&it.attr);
                self.set_attribute(&it.value, Effects::on(&it.attr));
            }
            Expr::Subscript(it) => {
                visitor::walk_expr(self, target);
                self.mutate(&it.value);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                for part in elts {
                    let referent = referent.or_else(|| self.state(last_name(part)));
                    self.assign(part, referent);
                }
            }
            Expr::Starred(it) => self.assign(&it.value, None),
            _ => {}
        }
    }

    fn set_attribute(&mut self, object: &Expr, attribute: Effects) {
        match object {
            Expr::Name(name) if self.referent(object).is_none() => self.graph.set(&name.id),
            _ => self.graph.write(attribute),
        }
    }

    fn mutate(&mut self, object: &Expr) {
        if let Some(state) = self.referent(object) {
            self.graph.write_through(state);
        }
        if let Expr::Name(name) = object
            && self.scope.function.is_some()
        {
            self.graph.set(&name.id);
        }
    }

    fn call(&mut self, call: &'a ExprCall, is_discarded: bool) {
        self.visit_expr(&call.func);
        self.visit_arguments(&call.arguments);
        if is_logging_call(&call.func) {
            return;
        }
        let name = last_name(&call.func);
        let receiver = call.func.as_attribute_expr().map(|it| &*it.value);
        let keywords = call.arguments.keywords.iter().map(|it| &it.value);
        for argument in call.arguments.args.iter().chain(keywords) {
            if let Some(state) = self.referent(argument) {
                let arguments = self.graph.arguments_of(name);
                self.graph.include(arguments, state);
            }
        }
        match (&self.full_name(&call.func)[..], &*call.arguments.args) {
            (["print" | "isinstance" | "len" | "int" | "float" | "iter" | "hash"], _)
            | (["warnings", "warn"] | ["time" | "asyncio", "sleep"] | ["sys", "exit"], _)
            | (["sys", "stdout" | "stderr", _], _) => {}
            (["setattr" | "delattr"] | ["object", "__setattr__"], [object, attribute, ..]) => {
                let literal = attribute.as_string_literal_expr();
                let named = literal.map(|it| Effects::on(it.value.to_str()));
                self.set_attribute(object, named.unwrap_or(Effects::UNKNOWN));
            }
            (
                ["heapq", _] | ["bisect", "insort" | "insort_left" | "insort_right"],
                [object, ..],
            )
            | (["random", "shuffle"], [object])
            | (["functools", "update_wrapper"], [object, ..]) => self.mutate(object),
            (["next"], [Expr::Name(_) | Expr::Attribute(_), ..]) => {
                self.mutate(&call.arguments.args[0]);
            }
            (["os" | "shutil" | "tempfile", _], _) if is_discarded || name.starts_with("mk") => {
                self.graph.write(Effects::on_system());
            }
            (
                [
                    module @ ("random" | "signal" | "locale" | "gc" | "warnings" | "sys"),
                    _,
                ],
                _,
            ) if is_discarded => {
                self.graph.write(Effects::on(module));
            }
            _ => self.call_by_name(name, receiver, is_discarded),
        }
    }

    fn call_by_name(&mut self, name: &str, receiver: Option<&Expr>, is_discarded: bool) {
        self.graph.call(name);
        let other = receiver.filter(|it| !matches!(last_name(it), "self" | "cls"));
        let is_namesake = other.is_some() && self.scope.function == Some(name);
        match other {
            Some(object) if is_mutator(name) => self.mutate(object),
            _ if !is_discarded || CONSTRUCTORS.contains(&name) => {}
            // The method of a base class, of a wrapped object, or of another module.
            Some(object) if is_namesake || self.imports.contains_key(last_name(object)) => {
                self.graph.write(Effects::UNKNOWN);
            }
            _ => self.graph.call_for_effect(name),
        }
    }

    /// The dotted name, with an imported start spelled out.
    fn full_name<'e>(&self, expr: &'e Expr) -> Vec<&'e str>
    where
        'a: 'e,
    {
        let parts = dotted_name(expr);
        match self.imports.get(parts[0]) {
            _ if self.scope.locals.contains_key(parts[0]) => Vec::new(),
            Some(origin) => [origin, &parts[1..]].concat(),
            None => parts,
        }
    }

    fn state(&mut self, name: &str) -> Referent {
        Some(self.graph.state(Effects::on(name)))
    }

    fn referent(&mut self, expr: &Expr) -> Referent {
        match expr {
            Expr::Name(it) if self.scope.locals.contains_key(it.id.as_str()) => {
                self.scope.locals[it.id.as_str()]
            }
            Expr::Attribute(it) if &it.attr == "__dict__" => {
                (self.referent(&it.value)).map(|_| self.graph.state(Effects::UNKNOWN))
            }
            Expr::Name(_) | Expr::Attribute(_) => match self.full_name(expr)[..] {
                ["os", "environ"] => Some(self.graph.state(Effects::on_system())),
                [.., name] => self.state(name),
                [] => self.state(last_name(expr)),
            },
            Expr::Subscript(it) if it.slice.is_slice_expr() => None,
            Expr::Subscript(it) => self.referent(&it.value),
            Expr::Await(it) => self.referent(&it.value),
            Expr::Named(it) => self.referent(&it.value),
            Expr::If(it) => self.referent_of_any([&*it.body, &it.orelse]),
            Expr::BoolOp(it) => self.referent_of_any(&it.values),
            Expr::Call(call) => match (&*call.func, last_name(&call.func)) {
                (_, name) if makes_new_object(name) => None,
                (Expr::Attribute(method), "get" | "setdefault" | "pop" | "values" | "items") => {
                    self.referent(&method.value)
                }
                (_, name) => {
                    let (named, result) = (self.state(name), self.graph.result_of(name));
                    self.graph.union(named, Some(result))
                }
            },
            _ => None,
        }
    }

    fn referent_of_any<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Referent {
        values.into_iter().fold(None, |others, value| {
            let referent = self.referent(value);
            self.graph.union(others, referent)
        })
    }
}

/// The methods by which the standard containers change.
fn is_mutator(method: &str) -> bool {
    let names = "add append appendleft clear difference_update discard extend extendleft insert \
        intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort update";
    names.split(' ').any(|it| it == method)
}

fn makes_new_object(function: &str) -> bool {
    let names = "__new__ bytearray cls copy deepcopy defaultdict deque dict findall groupdict list \
        rsplit set sorted split splitlines";
    let is_class = (function.trim_start_matches('_')).starts_with(char::is_uppercase);
    is_class || names.split(' ').any(|it| it == function)
}

#[cfg(test)]
mod tests {
    use crate::lang::effect_graph::marked_edits_interfere;
    use crate::lang::python::Python;

    /// Each example marks two edits, and `---` starts another file.
    #[track_caller]
    fn check(interfere: bool, examples: &[&str]) {
        for example in examples {
            let files = Vec::from_iter(example.split("\n---\n"));
            let found = marked_edits_interfere(&Python, &files);
            assert_eq!(found, interfere, "\n{example}");
        }
    }

    #[test]
    fn writes_to_one_state_interfere() {
        check(
            true,
            &[
                "def f(a):\n «OPEN.add(a)»\n try: return 1\n finally: «OPEN.discard(a)»",
                "def f():\n global n\n n += «1»\ndef g():\n global n\n n -= «1»",
                "def f():\n n = 0\n def g():\n  nonlocal n\n  n «+=» 1\n  n «-=» 1",
                "class A:\n def f(self): «self.busy = True»\ndef g(a): «del a.busy»",
                "def f(): «OPEN.append(1)»\ndef g(): return OPEN.pop(«0»)",
                "def f(): «setattr(A, 'x', 1)»\ndef g(): «A.x = 0»",
                "def f(): «heapq.heappush(Q, 1)»\ndef g(): «Q.clear()»",
                "class A:\n def __init__(self): A.live += «1»\n def close(self): A.live -= «1»",
            ],
        );
    }

    #[test]
    fn state_keeps_its_name_across_files_and_aliases() {
        check(
            true,
            &[
                "def f(): «OPEN.add(1)»\n---\nfrom a import OPEN as O\ndef g(): «O.clear()»",
                "def f():\n global N\n N += «1»\n---\nimport a\ndef g(): a.N -= «1»",
                "def f(self):\n d = self.data\n «d[1] = 2»\ndef g(self): «del self.data[1]»",
                "def f():\n for s in SETS.values(): «s.add(1)»\ndef g(): «SETS[0].clear()»",
                "def f(s): «s.add(1)»\ndef g(): f(OPEN); «OPEN.clear()»",
                "def f(s): «s.add(1)»\n---\ndef g(s): «s.clear()»",
                "def f(): return OPEN\ndef g(): «f().add(1)»; «OPEN.clear()»",
                "def f(a):\n s = OPEN\n if a: s = set()\n «s.add(1)»\n «OPEN.clear()»",
            ],
        );
    }

    #[test]
    fn the_system_is_one_state() {
        check(
            true,
            &[
                "def f(): «os.environ['A'] = '1'»\n---\nfrom os import environ\n«environ.pop('A')»",
                "from os import chdir\ndef f(a, b):\n «chdir(a)»\n «os.chdir(b)»",
                "def f(a):\n «os.mkdir(a)»\n «shutil.rmtree(a)»",
                "def f(a):\n with open(a, 'w') as out: «out.write('')»\n «os.remove(a)»",
            ],
        );
    }

    #[test]
    fn an_edit_has_the_effects_that_it_controls() {
        let controllers = [
            "if «a»: S.add(1)",
            "if a: pass\n elif «b»: pass\n else: S.add(1)",
            "for b in range(«2»): S.add(b)",
            "match a:\n  case «1»: pass\n  case _: S.add(1)",
            "if «a»: return 1\n S.add(1)",
            "if a: «return»\n S.add(1)",
            "for b in a:\n  S.add(b)\n  if b: «break»",
            "while a:\n  S.add(1)\n  if «b»: return 1",
            "b = «1»\n c = [b]\n S.update(c)",
            "b = []\n if «a»: b.append(1)\n S.update(b)",
            "return outer(«1»)",
            "return A(«1»)",
        ];
        let rest = "def outer(a): return inner(a)\ndef inner(a): outer(a); S.add(a)\n\
            class A:\n def __init__(self, a): S.add(a)\ndef undo(): «S.clear()»";
        for code in controllers {
            check(true, &[&format!("def f(a):\n {code}\n{rest}")]);
        }
    }

    #[test]
    fn an_unresolved_call_interferes_with_any_effect_and_nothing_else() {
        for call in ["acquire()", "pool.acquire()", "await self.take()"] {
            let first = format!("async def f(self): «{call}»\n---\n");
            check(true, &[&format!("{first}def g(): «OPEN.clear()»")]);
            check(false, &[&format!("{first}def g(a): return a «+» 1")]);
        }
        let delegate = "def close(self): «self.inner.close()»\n---\ndef g(): «OPEN.clear()»";
        check(true, &[delegate]);
    }

    #[test]
    fn a_decorators_argument_has_only_the_named_effects_of_its_function() {
        let other = "\n---\ndef g(): «S.clear()»";
        for (interfere, code) in [
            (true, "@retry(«2»)\ndef f(): S.add(1)"),
            (true, "«@retry(2)»\ndef f(): cli.echo(1)"),
            (false, "@retry(«2»)\ndef f(): cli.echo(1)"),
            (false, "@tag(«2»)\nclass A:\n def f(self): cli.echo(1)"),
        ] {
            check(interfere, &[&format!("{code}{other}")]);
        }
    }

    #[test]
    fn arguments_that_a_decorator_may_store_together_interfere() {
        let both = |a, b| format!("@{a}\ndef f(): pass\n@{b}\ndef g(): pass");
        let own = "def tag(a):\n def store(f): TAGS[f] = a\n return store\n";
        check(
            true,
            &[
                &both("limit(«10»)", "cap(n=«20»)"),
                &both("tag(1«, name='a'»)", "tag(«name='a', »b=1)"),
                &(own.to_owned() + &both("tag(«'a'»)", "tag(«'b'»)")),
            ],
        );
        check(
            false,
            &[
                &both("limit(«10»)", "tag(«'a'»)"),
                &both("tag(name=«'a'»)", "tag(name=«'b'»)"),
            ],
        );
    }

    #[test]
    fn writes_to_different_states_do_not_interfere() {
        check(
            false,
            &[
                "def f():\n «A.add(1)»\n «B.add(1)»",
                "def f(self):\n «self.a = 1»\n «self.b = 1»",
                "def f(self):\n «os.chdir('a')»\n «self.b = 1»",
                "def f(a):\n S.add(1)\n if «a»: return\ndef g(): «S.clear()»",
            ],
        );
    }

    #[test]
    fn code_that_leaves_nothing_behind_has_no_effects() {
        let harmless = [
            "def f(a):\n if a: return a «+» 1\n S.add(1)",
            "def f(a):\n if «a»: raise E(a)",
            "def f(a):\n b = []\n «b.append(a)»\n return b",
            "def f(a):\n a = dict(a)\n «a[1] = 2»",
            "def f(**a): «a.pop('b')»",
            "def f():\n b = B()\n «b.c = 1»",
            "def f(a):\n if «a»: log.info(a); print(a); warnings.warn(a); assert a",
            "def f(a): «check(a)»\ndef check(a):\n if a: raise E",
            "class A(B):\n def __init__(self, a):\n  if «a»: super().__init__(); self.a = a",
            "TABLE = {'a': «1»}",
        ];
        for code in harmless {
            check(false, &[&format!("{code}\n---\n«unknown()»")]);
        }
    }
}
