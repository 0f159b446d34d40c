//! Finds the writes in Rust code that can outlive a test. Pure.
//!
//! Only statics, values with interior mutability and the system can. A write through a parameter
//! counts as a write to whichever of those the file passes to that function.

use std::collections::{HashMap, HashSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, FnArg, Pat, ReturnType, Signature, Stmt, Token, Type};

use super::mutate::macro_filter;
use super::syntax::{bytes, last_name, span_of, with_file};
use crate::lang::effect_graph::{EffectGraph, Vertex};
use crate::model::{Candidate, Effects, Source, Span};

/// Methods that change their receiver and nothing else.
const MUTATORS: &str = "and_modify append clear clone_from copy_from_slice dedup dedup_by dedup_by_key drain \
    entry extend extend_from_slice fill get_or_insert get_or_insert_with insert insert_str \
    make_ascii_lowercase make_ascii_uppercase next next_back nth or_default or_insert or_insert_with \
    pop pop_back pop_first pop_front pop_last push push_back push_front push_str remove replace \
    replace_range reserve resize retain reverse rotate_left rotate_right shrink_to_fit sort sort_by \
    sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key split_off swap swap_remove take \
    truncate update flush write write_all write_char write_fmt write_str";
/// Methods that change a value behind a shared reference, besides those that take an `Ordering`.
const SHARED_MUTATORS: &str = "borrow_mut call_once compare_exchange compare_exchange_weak \
    get_or_init lock store try_borrow_mut try_lock with_borrow_mut";
/// Methods that only pass on the result of the call before them.
const ADAPTERS: &str = "context expect map_err ok unwrap unwrap_or_default with_context";
/// Methods whose result does not refer to their receiver.
const COPIERS: &str = "clone cloned collect copied len load to_owned to_string to_vec";
const SYSTEM_WRITES: &str = "copy create_dir create_dir_all hard_link remove_dir remove_dir_all \
    remove_file remove_var rename set_current_dir set_permissions set_var write";
const SYSTEM_HANDLES: &str = "File OpenOptions TcpStream UdpSocket UnixStream";

pub fn effects(source: &Source, edits: &[&Candidate]) -> Vec<Effects> {
    let graph = with_file(&source.text, |file| {
        let mut walker = Walker::default();
        walker.declarations.visit_file(file);
        walker.visit_file(file);
        walker.graph
    });
    match graph {
        Ok(graph) => graph.effects_of(edits),
        Err(_) => vec![Effects::UNKNOWN; edits.len()],
    }
}

#[derive(Default)]
struct Declarations {
    constants: HashSet<String>,
    /// The fields that hold a file or a socket.
    handles: HashSet<String>,
}

impl Visit<'_> for Declarations {
    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        self.constants.insert(item.ident.to_string());
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if let Some(name) = field.ident.as_ref().filter(|_| is_handle(&field.ty)) {
            self.handles.insert(name.to_string());
        }
    }
}

/// The state that changes if a value is changed in place.
#[derive(Clone, Copy, Default)]
struct Referent {
    state: Effects,
    /// The arguments of the current function, if the value is part of them.
    arguments: Option<Vertex>,
}

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Used,
    Returned,
    Discarded,
}

#[derive(Default)]
struct Walker {
    graph: EffectGraph,
    declarations: Declarations,
    function: String,
    /// Whether the function returns `fmt::Result`, so that its calls only produce text.
    is_formatting: bool,
    locals: HashMap<String, Referent>,
}

impl Visit<'_> for Walker {
    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        self.function(&it.sig, &it.block);
    }

    fn visit_impl_item_fn(&mut self, it: &syn::ImplItemFn) {
        self.function(&it.sig, &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &syn::TraitItemFn) {
        if let Some(body) = &it.default {
            self.function(&it.sig, body);
        }
    }

    fn visit_item_const(&mut self, it: &syn::ItemConst) {
        self.constant(&it.ident, &it.expr);
    }

    fn visit_impl_item_const(&mut self, it: &syn::ImplItemConst) {
        self.constant(&it.ident, &it.expr);
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(block, Fate::Used);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.expression(expr, Fate::Used);
    }
}

impl Walker {
    fn constant(&mut self, name: &syn::Ident, value: &Expr) {
        self.graph.enter(span_of(value));
        self.graph.set(&name.to_string());
        self.visit_expr(value);
        self.graph.leave();
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        let name = signature.ident.to_string();
        let braces = body.brace_token.span;
        (self.graph).enter(Span::new(
            bytes(braces.open()).start,
            bytes(braces.close()).end,
        ));
        self.graph.mark_function(&name);
        let passed = Referent {
            state: Effects::NONE,
            arguments: Some(self.graph.arguments_of(&name)),
        };
        let outer_name = std::mem::replace(&mut self.function, name);
        let outer_locals = std::mem::take(&mut self.locals);
        for input in &signature.inputs {
            match input {
                FnArg::Receiver(_) => _ = self.locals.insert("self".to_owned(), passed),
                FnArg::Typed(it) if is_handle(&it.ty) => self.bind(&it.pat, system()),
                FnArg::Typed(it) => self.bind(&it.pat, passed),
            }
        }
        let fate = match &signature.output {
            ReturnType::Type(_, result) if !is_unit(result) => Fate::Returned,
            _ => Fate::Discarded,
        };
        let is_formatting = signature.ident == "fmt" || is_fmt_result(&signature.output);
        let was_formatting = std::mem::replace(&mut self.is_formatting, is_formatting);
        self.block(body, fate);
        (self.function, self.locals) = (outer_name, outer_locals);
        self.is_formatting = was_formatting;
        self.graph.leave();
    }

    fn block(&mut self, block: &Block, fate: Fate) {
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_last = index + 1 == block.stmts.len();
            match statement {
                Stmt::Item(item) => self.visit_item(item),
                Stmt::Expr(expr, None) if is_last => self.branch(expr, fate),
                _ => {
                    self.graph.enter(span_of(statement));
                    match statement {
                        Stmt::Local(local) => self.local(local),
                        Stmt::Expr(expr, _) => self.expression(expr, Fate::Discarded),
                        Stmt::Macro(it) if is_last && it.semi_token.is_none() => {
                            self.macro_call(&it.mac, fate);
                        }
                        Stmt::Macro(it) => self.macro_call(&it.mac, Fate::Discarded),
                        Stmt::Item(_) => {}
                    }
                    self.graph.leave();
                }
            }
        }
    }

    /// The value of a block or an arm. If it is used, it is part of the statement that uses it.
    fn branch(&mut self, value: &Expr, fate: Fate) {
        if fate == Fate::Used {
            return self.visit_expr(value);
        }
        self.graph.enter(span_of(value));
        self.expression(value, fate);
        self.graph.leave();
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return self.bind(&local.pat, Referent::default());
        };
        let fate = match &local.pat {
            Pat::Wild(_) => Fate::Discarded,
            Pat::Ident(it) if it.ident.to_string().starts_with('_') => Fate::Discarded,
            _ => Fate::Used,
        };
        if let (Pat::Ident(name), Expr::Closure(_)) = (&local.pat, &*init.expr) {
            self.graph.define(&name.ident.to_string());
        }
        self.expression(&init.expr, fate);
        if let Some((_, otherwise)) = &init.diverge {
            self.expression(otherwise, Fate::Discarded);
        }
        self.bind(&local.pat, self.referent(&init.expr));
    }

    /// A name that is bound again keeps what it referred to, since scopes are not tracked.
    fn bind(&mut self, pattern: &Pat, referent: Referent) {
        struct Names(Vec<String>);
        impl Visit<'_> for Names {
            fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
                self.0.push(it.ident.to_string());
                visit::visit_pat_ident(self, it);
            }
            fn visit_expr(&mut self, _: &Expr) {}
        }
        let mut names = Names(Vec::new());
        names.visit_pat(pattern);
        for name in names.0.into_iter().filter(|it| !is_capitalised(it)) {
            self.graph.set(&name);
            let local = self.locals.entry(name).or_default();
            *local = local.join(referent);
        }
    }

    fn expression(&mut self, expr: &Expr, fate: Fate) {
        match expr {
            Expr::Try(syn::ExprTry { expr: inner, .. })
            | Expr::Await(syn::ExprAwait { base: inner, .. })
            | Expr::Paren(syn::ExprParen { expr: inner, .. }) => self.expression(inner, fate),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, fate),
            Expr::If(it) => {
                self.visit_expr(&it.cond);
                self.block(&it.then_branch, fate);
                if let Some((_, otherwise)) = &it.else_branch {
                    self.expression(otherwise, fate);
                }
            }
            Expr::Match(it) => {
                self.visit_expr(&it.expr);
                let subject = self.referent(&it.expr);
                for arm in &it.arms {
                    self.bind(&arm.pat, subject);
                    self.visit_pat(&arm.pat);
                    self.branch(&arm.body, fate);
                }
            }
            Expr::Let(it) => {
                self.visit_expr(&it.expr);
                self.bind(&it.pat, self.referent(&it.expr));
            }
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.bind(&it.pat, self.referent(&it.expr));
                self.loop_body(&it.body);
            }
            Expr::While(it) => {
                self.visit_expr(&it.cond);
                self.loop_body(&it.body);
            }
            Expr::Loop(it) => self.loop_body(&it.body),
            Expr::Call(call) => self.call(call, fate),
            Expr::MethodCall(call) => self.method_call(call, fate),
            Expr::Macro(it) => self.macro_call(&it.mac, fate),
            _ => {
                match expr {
                    Expr::Break(_) | Expr::Continue(_) => self.graph.jump_in_loop(),
                    Expr::Return(_) => self.graph.leave_function(fate != Fate::Used),
                    Expr::Assign(it) => self.assign(&it.left),
                    Expr::Binary(it) if is_assignment(it.op) => self.assign(&it.left),
                    Expr::Reference(it) if it.mutability.is_some() => self.mutate(&it.expr),
                    Expr::Path(it) => match last_name(&it.path) {
                        name if is_screaming(&name) => {
                            self.graph.read(&name);
                            self.graph.read_constant(&name);
                        }
                        name => self.graph.read(&name),
                    },
                    _ => {}
                }
                visit::visit_expr(self, expr);
            }
        }
    }

    fn loop_body(&mut self, body: &Block) {
        self.graph.mark_loop();
        self.block(body, Fate::Discarded);
    }

    fn assign(&mut self, place: &Expr) {
        match self.local_name(place) {
            Some(name) => self.graph.set(&name),
            None => self.mutate(place),
        }
    }

    fn mutate(&mut self, place: &Expr) {
        self.write(self.referent(place));
        let root = std::iter::successors(Some(place), |it| base_of(it)).last();
        if let Some(name) = root.and_then(|it| self.local_name(it))
            && name != "self"
        {
            self.graph.set(&name);
        }
    }

    fn write(&mut self, referent: Referent) {
        self.graph.write(referent.state);
        if let Some(arguments) = referent.arguments {
            self.graph.write_through(arguments);
        }
    }

    fn pass(&mut self, function: &str, argument: &Expr) {
        let (referent, arguments) = (self.referent(argument), self.graph.arguments_of(function));
        self.graph.add(arguments, referent.state);
        if let Some(ours) = referent.arguments {
            self.graph.include(arguments, ours);
        }
    }

    fn call(&mut self, call: &syn::ExprCall, fate: Fate) {
        visit::visit_expr_call(self, call);
        let (owner, name) = callee(call);
        call.args.iter().for_each(|it| self.pass(&name, it));
        let is_system = match owner.as_str() {
            "fs" | "env" => is_listed(SYSTEM_WRITES, &name),
            "File" => name.starts_with("create"),
            _ => false,
        };
        let is_harmless = is_capitalised(&name)
            || self.is_formatting
            || matches!(name.as_str(), "drop" | "sleep" | "exit")
            || owner == "mem";
        if is_system {
            self.graph.write(Effects::on_system());
        } else if fate != Fate::Discarded || is_harmless {
            self.graph.call(&name);
        } else if name == self.function && !matches!(owner.as_str(), "" | "Self") {
            self.graph.write(Effects::UNKNOWN);
        } else {
            self.graph.call_for_effect(&name);
        }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall, fate: Fate) {
        let name = call.method.to_string();
        let is_adapter = is_listed(ADAPTERS, &name);
        self.expression(&call.receiver, if is_adapter { fate } else { Fate::Used });
        let receiver = self.referent(&call.receiver);
        self.pass(&name, &call.receiver);
        for argument in &call.args {
            if let Expr::Closure(closure) = argument {
                (closure.inputs.iter()).for_each(|input| self.bind(input, receiver));
            }
            self.visit_expr(argument);
            self.pass(&name, argument);
        }
        self.graph.call(&name);
        let is_discarded = fate == Fate::Discarded && !is_adapter;
        let is_on_self = self.local_name(&call.receiver).as_deref() == Some("self");
        if is_shared_mutator(call) || (is_discarded && !is_on_self && is_listed("set with", &name))
        {
            self.write(self.shared(&call.receiver));
        } else if is_listed(MUTATORS, &name) || (is_discarded && self.is_formatting) {
            self.mutate(&call.receiver);
        } else if is_discarded && name == self.function && !is_on_self {
            // A method that delegates to its namesake in another type.
            self.graph.write(Effects::UNKNOWN);
        } else if is_discarded {
            self.mutate(&call.receiver);
            self.graph.call_for_effect(&name);
        }
    }

    fn macro_call(&mut self, call: &syn::Macro, fate: Fate) {
        let name = last_name(&call.path);
        let parsed = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let arguments = parsed.unwrap_or_default();
        arguments.iter().for_each(|it| self.visit_expr(it));
        let is_harmless = macro_filter(&name).is_some()
            || name.contains("assert")
            || name.contains("print")
            || is_listed("ensure lazy_static thread_local", &name);
        match arguments.first() {
            Some(output) if name.starts_with("write") => self.mutate(output),
            _ if fate == Fate::Discarded && !is_harmless => self.graph.write(Effects::UNKNOWN),
            _ => {}
        }
    }

    fn local_name(&self, expr: &Expr) -> Option<String> {
        let Expr::Path(it) = expr else { return None };
        Some(it.path.get_ident()?.to_string()).filter(|name| self.locals.contains_key(name))
    }

    fn referent(&self, expr: &Expr) -> Referent {
        let joined = |parts: &mut dyn Iterator<Item = &Expr>| {
            parts.fold(Referent::default(), |all, it| all.join(self.referent(it)))
        };
        match expr {
            Expr::Path(it) => match last_name(&it.path) {
                name if is_screaming(&name) && !self.declarations.constants.contains(&name) => {
                    Referent::of(Effects::on(&name))
                }
                name => self.locals.get(&name).copied().unwrap_or_default(),
            },
            Expr::Field(it) if self.declarations.handles.contains(&field_name(it)) => system(),
            Expr::MethodCall(it) if is_shared_mutator(it) => self.shared(&it.receiver),
            Expr::MethodCall(it) if is_listed(COPIERS, &it.method.to_string()) => {
                Referent::default()
            }
            Expr::Call(it) if is_listed(SYSTEM_HANDLES, &callee(it).0) => system(),
            // A wrapper such as `BufWriter::new(file)` writes to its argument.
            Expr::Call(it) => joined(&mut it.args.iter()),
            Expr::Tuple(it) => joined(&mut it.elems.iter()),
            Expr::Match(it) => self.referent(&it.expr),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                joined(&mut value_of(block).into_iter())
            }
            Expr::If(it) => {
                let otherwise = it.else_branch.as_ref().map(|(_, it)| &**it);
                joined(&mut value_of(&it.then_branch).into_iter().chain(otherwise))
            }
            _ => joined(&mut base_of(expr).into_iter()),
        }
    }

    /// The referent of a lock, cell or atomic, which anything else may hold too.
    fn shared(&self, cell: &Expr) -> Referent {
        let mut referent = self.referent(cell);
        let field = std::iter::successors(Some(cell), |it| base_of(it)).find_map(|it| match it {
            Expr::Field(field) => Some(Effects::on(&field_name(field))),
            _ => None,
        });
        referent.state = match referent.state | field.unwrap_or_default() {
            Effects::NONE => Effects::UNKNOWN,
            named => named,
        };
        referent
    }
}

impl Referent {
    fn of(state: Effects) -> Self {
        let arguments = None;
        Self { state, arguments }
    }

    fn join(self, other: Self) -> Self {
        Self {
            state: self.state | other.state,
            arguments: self.arguments.or(other.arguments),
        }
    }
}

fn system() -> Referent {
    Referent::of(Effects::on_system())
}

/// The `a` of `a.b`, `a.b()`, `a[b]`, `*a` and the like.
fn base_of(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Field(syn::ExprField { base, .. })
        | Expr::Await(syn::ExprAwait { base, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: base, .. })
        | Expr::Index(syn::ExprIndex { expr: base, .. })
        | Expr::Paren(syn::ExprParen { expr: base, .. })
        | Expr::RawAddr(syn::ExprRawAddr { expr: base, .. })
        | Expr::Reference(syn::ExprReference { expr: base, .. })
        | Expr::Try(syn::ExprTry { expr: base, .. })
        | Expr::Unary(syn::ExprUnary { expr: base, .. }) => Some(base),
        _ => None,
    }
}

fn value_of(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(value, None) => Some(value),
        _ => None,
    }
}

/// The last two segments of the called path, each empty if there is none.
fn callee(call: &syn::ExprCall) -> (String, String) {
    let Expr::Path(function) = &*call.func else {
        return Default::default();
    };
    let owner = function.path.segments.iter().rev().nth(1);
    let owner = owner.map(|it| it.ident.to_string()).unwrap_or_default();
    (owner, last_name(&function.path))
}

fn field_name(field: &syn::ExprField) -> String {
    match &field.member {
        syn::Member::Named(name) => name.to_string(),
        syn::Member::Unnamed(position) => position.index.to_string(),
    }
}

fn is_shared_mutator(call: &syn::ExprMethodCall) -> bool {
    let name = call.method.to_string();
    let is_ordering = |it: &Expr| match it {
        Expr::Path(it) => is_listed(
            "AcqRel Acquire Relaxed Release SeqCst",
            &last_name(&it.path),
        ),
        _ => false,
    };
    is_listed(SHARED_MUTATORS, &name)
        || (name == "write" && call.args.is_empty())
        || (name != "load" && call.args.iter().any(is_ordering))
}

fn is_assignment(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// `()` or `Result<(), _>`.
fn is_unit(result: &Type) -> bool {
    match result {
        Type::Tuple(it) => it.elems.is_empty(),
        Type::Path(it) => it.path.segments.last().is_some_and(|last| {
            matches!(&last.arguments, syn::PathArguments::AngleBracketed(it)
                if matches!(it.args.first(), Some(syn::GenericArgument::Type(it)) if is_unit(it)))
        }),
        _ => false,
    }
}

fn is_fmt_result(output: &ReturnType) -> bool {
    matches!(output, ReturnType::Type(_, result) if matches!(&**result, Type::Path(it)
        if it.path.segments.iter().any(|part| part.ident == "fmt")))
}

fn is_handle(of: &Type) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_ident(&mut self, name: &syn::Ident) {
            self.0 |= is_listed(SYSTEM_HANDLES, &name.to_string());
        }
    }
    let mut search = Search(false);
    search.visit_type(of);
    search.0
}

fn is_listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn is_screaming(name: &str) -> bool {
    is_capitalised(name) && !name.contains(char::is_lowercase)
}

#[cfg(test)]
mod tests {
    use crate::lang::effect_graph::marked_edits_interfere;
    use crate::lang::rust::Rust;

    /// Each example marks two edits, and `---` starts another file.
    #[track_caller]
    fn check(interfere: bool, examples: &[&str]) {
        for example in examples {
            let files = Vec::from_iter(example.split("---"));
            let found = marked_edits_interfere(&Rust, &files);
            assert_eq!(found, interfere, "\n{example}");
        }
    }

    #[test]
    fn writes_to_one_state_interfere() {
        check(
            true,
            &[
                "fn f() { «OPEN.lock().unwrap().push(1);» «OPEN.lock().unwrap().pop();» }",
                "fn f() { let mut open = OPEN.lock().unwrap(); «open.push(1);» «open.pop();» }",
                "fn f() -> u8 { N.fetch_add(«1», SeqCst) } --- fn g() { «a::N.store(0, order);» }",
                "fn f() { unsafe { N «+=» 1; N «-=» 1 } }",
                "fn f() { N.with(|n| n.set(«1»)); «N.set(0);» }",
                "fn f() { S.with_borrow_mut(|s| { «s.push(1);» «s.pop();» }) }",
                "fn f(&self) { *self.n.borrow_mut() += «1»; } --- fn g(a: &A) { «a.n.set(0);» }",
                "fn f(n: &Mutex<u8>) { *n.lock().unwrap() += «1»; } fn g() { «N.set(0);» }",
                "fn f() { «registry().lock().unwrap().push(1);» } fn g() { «ALL.set(0);» }",
                "fn f() { «env::set_var(a, b);» «std::env::remove_var(a);» }",
                "fn f() { let mut out = BufWriter::new(File::create(a)?); «writeln!(out)?;» }
                 fn g() -> io::Result<()> { «fs::remove_file(a)» }",
                "struct A { log: File } fn f(a: &mut A) { «a.log.flush()?;» «fs::write(b, c)?;» }",
            ],
        );
    }

    #[test]
    fn a_write_through_a_parameter_counts_if_a_static_is_passed() {
        let pool = "impl Pool {
            fn take(&mut self) { self.count(); }
            fn count(&mut self) { self.n += «1»; }
            fn give(&mut self) { lower(&mut self.n); }
        }
        fn lower(n: &mut u8) { *n -= «1»; }";
        let user = "fn f() { let mut pool = POOL.lock().unwrap(); pool.take(); pool.give(); }";
        check(false, &[pool]);
        check(true, &[&format!("{pool} {user}")]);
    }

    #[test]
    fn an_edit_has_the_effects_that_it_controls() {
        let controllers = [
            "«let a = 1; N.set(a); a»",
            "if «a» { N.set(1) } 0",
            "match a { «1 => {}» _ => N.set(1) } 0",
            "for a in 0..«2» { N.set(a); } 0",
            "if «a» { return 1; } N.set(1); 0",
            "let Some(b) = a.get(«0») else { return 1 }; N.set(1); 0",
            "loop { N.set(1); if a { «break»; } } 0",
            "N.set(if a { «1» } else { 2 }); 0",
            "let b = «1»; let c = b + 1; N.set(c); 0",
            "outer(«1»)",
        ];
        let rest = "fn outer(a: u8) -> u8 { Self::inner(a) }
            fn inner(a: u8) -> u8 { N.set(a); outer(a) }
            fn undo() { «N.set(0); other();» } fn other() {}";
        for code in controllers {
            check(true, &[&format!("fn f() -> u8 {{ {code} }} {rest}")]);
        }
        check(
            true,
            &[&format!(
                "const UP: u8 = «1»; fn f() {{ N.set(UP) }} {rest}"
            )],
        );
    }

    #[test]
    fn an_unresolved_call_interferes_with_any_effect_and_nothing_else() {
        let calls = [
            "pool::take();",
            "db.execute(a).await.unwrap();",
            "let _ = take();",
            "take!();",
            "self.inner.close()",
            "inner::close()",
        ];
        for call in calls {
            let first = format!("fn close() {{ «{call}» }} ---");
            check(true, &[&format!("{first} fn g() {{ «N.set(0);» }}")]);
            check(false, &[&format!("{first} fn g() -> u8 {{ a «+» 1 }}")]);
        }
    }

    #[test]
    fn writes_to_different_states_do_not_interfere() {
        check(
            false,
            &[
                "fn f() { «A.set(1);» «B.set(1);» }",
                "fn f(&self) { «self.a.set(1);» «self.b.set(1);» }",
                "fn f() { «env::set_var(a, b);» «B.set(1);» }",
            ],
        );
    }

    #[test]
    fn code_that_leaves_nothing_behind_has_no_effects() {
        let harmless = [
            "fn f() -> u8 { if a { return a «+» 1; } N.set(1); 0 }",
            "fn f() -> u8 { N.load(SeqCst) «+» MAX.min(1) }",
            "fn f() { if «a» { println!(); warn!(); assert!(b); panic!() } }",
            "fn f() { let mut a = 0; let mut add = |b| a += b; «add(1);» }",
            "fn f() { let mut a = TABLE.to_vec(); «a.push(1);» }",
            "fn f(&mut self, a: &mut Vec<u8>) { «self.n += 1; a.clear(); self.b[0] = 1;» }",
            "fn fmt(&self, f: &mut Formatter) -> Result { «write!(f)?; self.a.fmt(f)?; Ok(())» }",
            "fn f() -> Result<()> { «check(a)?; Ok(())» } fn check() -> Result<()> { Err(a) }",
        ];
        for code in harmless {
            check(false, &[&format!("{code} --- fn g() {{ «unknown();» }}")]);
        }
    }
}
