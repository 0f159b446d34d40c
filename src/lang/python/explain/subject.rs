//! Chooses the expression whose value shows whether an edit made a difference.
//!
//! That is the widest run of operators around the edit. Its operands are captured as the tests
//! evaluate them, so that the mutated value can be worked out without running anything twice.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprRef, ModModule, Stmt, UnaryOp};

use super::{ancestors, position_of, span_of};
use crate::lang::python::mutate::{blocks, is_query_link};
use crate::model::{
    Difference, Edit, Evidence, Mutant, Operator, Rewrite, Site, Source, Span, separates_words,
};

/// Calls whose result the runtime can work out, and which often hide a change in an argument.
const SEEN_THROUGH: &[&str] = &[
    "abs",
    "fullmatch",
    "get",
    "isinstance",
    "len",
    "match",
    "max",
    "min",
    "round",
    "rsplit",
    "search",
    "split",
];
const LONGEST_LITERAL: usize = 40;
/// Of the code around an edit. Each mutant repeats it, and it can be a whole table.
const MOST_CONTEXT_BYTES: usize = 2000;

#[derive(Debug)]
pub enum Observable {
    /// It differs whenever it runs.
    Certain(Rewrite, Difference),
    Expression(Watched),
    /// A dropped keyword argument, to be held against the parameter's default.
    Keyword {
        observed: Rewrite,
        name: String,
        callee: Span,
        value: Span,
    },
    Unknown(&'static str),
}

#[derive(Debug)]
pub struct Watched {
    pub whole: Capture,
    pub observed: Rewrite,
    /// With `_fang_0` and so on in place of the operands.
    pub template: Rewrite,
    pub operands: Vec<Capture>,
    /// The last operand, if it is a variable's value, which an earlier statement computes with the edit.
    pub starts_early: bool,
    /// False for an augmented assignment, whose result the runtime cannot see.
    pub is_result: bool,
    /// The edit also drops a call, so an equal value does not show that nothing changed.
    pub drops_effects: bool,
}

impl Watched {
    /// Takes from the evidence what it does not show.
    pub fn qualify(&self, mut evidence: Evidence, source: &Source) -> Evidence {
        // Of a condition, only the truth was seen.
        let reword = |capture: &Capture, value: &mut String| {
            let code = source.slice(capture.span);
            let is_boolean = code.starts_with("not ")
                || [" in ", " is ", "<", ">", "=="]
                    .iter()
                    .any(|it| code.contains(it));
            match value.as_str() {
                _ if !capture.is_condition || is_boolean => {}
                "True" => *value = "truthy".to_owned(),
                "False" => *value = "falsy".to_owned(),
                _ => {}
            }
        };
        match &mut evidence {
            Evidence::NeverDiffered { .. } if self.drops_effects => {
                return Evidence::same_but_for_effects();
            }
            Evidence::NeverDiffered { closest, .. } => {
                for (text, value) in closest {
                    let mut operands = self.operands.iter();
                    if let Some(operand) = operands.find(|it| source.slice(it.span) == text) {
                        reword(operand, value);
                    }
                }
            }
            Evidence::NotAsserted {
                difference: Difference::Value { from, to },
                ..
            } => (from.iter_mut().chain(to)).for_each(|value| reword(&self.whole, value)),
            _ => {}
        }
        evidence
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub span: Span,
    /// Only its truth is used, and that must be asked for just once.
    pub is_condition: bool,
}

pub fn subject(module: &ModModule, mutant: &Mutant) -> Observable {
    let (edit, operator) = (mutant.change.span, mutant.change.operator);
    let (inner, site) = match mutant.change.site {
        // The edit may take the parentheses around an expression with it.
        Site::Expression(site) if edit.contains(site) => (site, site),
        Site::Expression(site) | Site::Statement(site) => (edit, site),
        Site::Unknown => return Observable::Unknown("no probe can stand there"),
    };
    let nodes = ancestors(module, inner);
    if operator == Operator::Statement {
        return match mutant.original() {
            "break" | "continue" => Observable::Unknown("the edit changes where a loop goes on"),
            _ if matches!(mutant.change.site, Site::Expression(_)) => {
                Observable::Unknown("what a decorator or a context manager does is not observed")
            }
            _ => Observable::Certain(mutant.rewrite(edit), Difference::Skipped),
        };
    }
    let is_opaque = |node: &AnyNodeRef| node.is_pattern() || is_visible_field(*node, site);
    if nodes.iter().any(is_opaque) {
        return Observable::Unknown("no probe can stand there");
    }
    let Some(first) = nodes.iter().position(|node| node.is_expression()) else {
        return match nodes.first() {
            Some(AnyNodeRef::StmtAugAssign(update)) => {
                augmented(mutant, span_of(*update), &update.value)
            }
            _ => Observable::Unknown("the edit changes no value"),
        };
    };
    let nodes = &nodes[first..];
    if let (AnyNodeRef::ExprCall(call), Operator::Call) = (nodes[0], operator)
        && let Some(subject) = of_call(mutant, call)
    {
        return subject;
    }
    let top = widest(nodes, edit);
    let whole = span_of(nodes[top]);
    let whole = Span::new(whole.start.min(edit.start), whole.end.max(edit.end));
    if (edit.start - whole.start) + (whole.end - edit.end) > MOST_CONTEXT_BYTES {
        return Observable::Unknown("the expression around the edit is too long to watch");
    }
    let is_condition = is_condition(&nodes[top..]);
    let is_bare = top == 0 && !is_condition;
    let is_in_text = nodes[0].is_expr_string_literal() && edit != whole;
    if is_bare
        && mutant.change.names_an_input()
        && (is_in_text || operator == Operator::Conditional)
    {
        return Observable::Unknown(
            "only what uses this value could tell whether the edit matters",
        );
    }
    if is_bare && operator == Operator::Constant {
        if matches!(nodes.get(1), Some(AnyNodeRef::ParameterWithDefault(_))) {
            return Observable::Unknown("it is not known whether any call uses this default");
        }
        let observed = mutant.rewrite(whole);
        let shown = |text: &String| {
            (text.len() <= LONGEST_LITERAL && !text.contains(['\n', '{'])).then(|| text.clone())
        };
        let (from, to) = (shown(&observed.original), shown(&observed.mutated));
        return Observable::Certain(observed, Difference::Value { from, to });
    }
    let mut operands = Vec::new();
    if let Some(expr) = nodes[top].as_expr_ref() {
        collect_operands(expr, is_condition, edit, &mut operands);
    }
    let watched = Watched {
        whole: Capture {
            span: whole,
            is_condition,
        },
        observed: mutant.rewrite(whole),
        template: template(&mutant.source, mutant.edit(), whole, &operands, 0),
        operands,
        starts_early: false,
        is_result: true,
        drops_effects: operator == Operator::Return
            && (nodes[top].as_expr_ref()).is_some_and(may_have_effects),
    };
    let later = through_variable(module, &mutant.source, &nodes[top..], &watched);
    Observable::Expression(later.unwrap_or(watched))
}

/// For `name = value`, where only the next statement reads `name`: what that statement makes of it.
fn through_variable(
    module: &ModModule,
    source: &Source,
    nodes: &[AnyNodeRef],
    value: &Watched,
) -> Option<Watched> {
    let [_, AnyNodeRef::StmtAssign(assign), holder, ..] = nodes else {
        return None;
    };
    let [Expr::Name(name)] = &assign.targets[..] else {
        return None;
    };
    let function = span_of(*nodes.iter().find(|it| it.is_stmt_function_def())?);
    let text = Some(source.slice(function)).filter(|it| it.len() <= MOST_CONTEXT_BYTES)?;
    let offset_of = |word: &str| function.start + word.as_ptr() as usize - text.as_ptr() as usize;
    let mentions = text
        .split(separates_words)
        .filter(|it| *it == name.id.as_str());
    let [_, read] = Vec::from_iter(mentions.map(offset_of))[..] else {
        return None;
    };
    let read = Span::new(read, read + name.id.len());
    let user = ancestors(module, read);
    let top = widest(&user, read);
    let is_next = |block: &[Stmt]| {
        position_of(block, span_of(*assign)).map(|it| it + 1) == position_of(block, read)
    };
    let block = blocks(*holder)
        .into_iter()
        .find(|it| position_of(it, read).is_some());
    let is_whole = matches!(
        user.get(top + 1)?,
        AnyNodeRef::StmtReturn(_) | AnyNodeRef::StmtAssign(_) | AnyNodeRef::StmtIf(_)
    );
    let is_direct = user.get(top + 2).is_some_and(|it| it.ptr_eq(*holder));
    if top == 0 || !user[0].is_expr_name() || !is_whole || !is_direct || !block.is_some_and(is_next)
    {
        return None;
    }
    let (span, is_condition) = (span_of(user[top]), is_condition(&user[top..]));
    let mut operands = Vec::new();
    collect_operands(user[top].as_expr_ref()?, is_condition, read, &mut operands);
    operands.retain(|it| it.span != read);
    let inlined = |value: &str| Edit {
        span: read,
        text: format!("({value})"),
    };
    let with =
        |code: &str| template(source, inlined(code), span, &operands, value.operands.len()).mutated;
    let count = value.operands.len() + operands.len();
    Some(Watched {
        whole: Capture { span, is_condition },
        observed: template(source, inlined(&value.observed.mutated), span, &[], 0),
        template: Rewrite {
            original: with(&format!("_fang_{count}")),
            mutated: with(&value.template.mutated),
        },
        operands: [&value.operands[..], &operands, &[value.whole]].concat(),
        starts_early: true,
        ..*value
    })
}

fn may_have_effects(expr: ExprRef) -> bool {
    match expr {
        ExprRef::Call(call) => !SEEN_THROUGH.contains(&callee_name(call)),
        ExprRef::Await(_) | ExprRef::Yield(_) | ExprRef::YieldFrom(_) => true,
        _ => false,
    }
}

/// A field of an f-string that shows its own text takes the site of the whole string.
fn is_visible_field(node: AnyNodeRef, site: Span) -> bool {
    matches!(node, AnyNodeRef::InterpolatedElement(field)
        if field.debug_text.is_some() && site.contains(span_of(field)))
}

fn augmented(mutant: &Mutant, statement: Span, value: &Expr) -> Observable {
    let operand = Capture {
        span: span_of(value),
        is_condition: false,
    };
    let Rewrite { original, mutated } =
        template(&mutant.source, mutant.edit(), statement, &[operand], 0);
    // `x += y` computes what `x + y` does, for the types that the runtime works with.
    let binary = |text: String| {
        let (target, value) = text.rsplit_once('=').unwrap_or_default();
        format!("{target}({value})")
    };
    Observable::Expression(Watched {
        whole: operand,
        observed: mutant.rewrite(statement),
        template: Rewrite {
            original: binary(original),
            mutated: binary(mutated),
        },
        operands: vec![operand],
        starts_early: false,
        is_result: false,
        drops_effects: false,
    })
}

fn of_call(mutant: &Mutant, call: &ExprCall) -> Option<Observable> {
    if callee_name(call).ends_with("copy")
        && span_of(call).contains(mutant.change.span)
        && call.arguments.keywords.is_empty()
    {
        return Some(Observable::Unknown(
            "a copy has the same value as its original",
        ));
    }
    let (edit, keywords) = (mutant.change.span, &call.arguments.keywords);
    if !span_of(&call.arguments).contains(edit) {
        let reason = "the rows that a query gives are not observed";
        return is_query_link(callee_name(call)).then_some(Observable::Unknown(reason));
    }
    let keyword = keywords.get(keywords.partition_point(|it| span_of(it).start < edit.start));
    let keyword = keyword.filter(|it| edit.contains(span_of(*it)))?;
    Some(Observable::Keyword {
        observed: Rewrite {
            original: mutant.source.slice(span_of(keyword)).to_owned(),
            mutated: match keyword.arg {
                Some(_) => "the default".to_owned(),
                None => "**{}".to_owned(),
            },
        },
        name: (keyword.arg.as_ref()).map_or("**".to_owned(), ToString::to_string),
        callee: span_of(&*call.func),
        value: span_of(&keyword.value),
    })
}

fn callee_name(call: &ExprCall) -> &str {
    match &*call.func {
        Expr::Name(name) => &name.id,
        Expr::Attribute(method) => &method.attr,
        _ => "",
    }
}

/// The position of the outermost operator that only operators and containers lead up to.
fn widest(nodes: &[AnyNodeRef], edit: Span) -> usize {
    let mut top = 0;
    for (position, node) in nodes.iter().enumerate().skip(1) {
        match node {
            AnyNodeRef::ExprCompare(_) | AnyNodeRef::ExprBinOp(_) | AnyNodeRef::ExprBoolOp(_) => {
                top = position
            }
            // A negative number is a literal too.
            AnyNodeRef::ExprUnaryOp(unary) if !unary.operand.is_number_literal_expr() => {
                top = position
            }
            AnyNodeRef::ExprSubscript(item)
                if item.ctx.is_load() && span_of(&*item.slice).contains(edit) =>
            {
                top = position;
            }
            AnyNodeRef::ExprCall(call)
                if (position == 1 && span_of(&*call.func).contains(edit))
                    || (SEEN_THROUGH.contains(&callee_name(call))
                        && span_of(&call.arguments).contains(edit)) =>
            {
                top = position;
            }
            AnyNodeRef::ExprUnaryOp(_)
            | AnyNodeRef::ExprTuple(_)
            | AnyNodeRef::ExprList(_)
            | AnyNodeRef::ExprSet(_)
            | AnyNodeRef::ExprSlice(_)
            | AnyNodeRef::Arguments(_) => {}
            _ => break,
        }
    }
    top
}

/// Whether only the truth of the first of `nodes` is used.
fn is_condition(nodes: &[AnyNodeRef]) -> bool {
    let [node, parent, ..] = nodes else {
        return false;
    };
    let is = |expr: &Expr| span_of(expr) == span_of(node);
    match parent {
        AnyNodeRef::StmtIf(_) | AnyNodeRef::ElifElseClause(_) | AnyNodeRef::StmtWhile(_) => true,
        AnyNodeRef::StmtAssert(assertion) => is(&assertion.test),
        AnyNodeRef::MatchCase(_) => true,
        AnyNodeRef::ExprIf(choice) => is(&choice.test),
        AnyNodeRef::Comprehension(clause) => clause.ifs.iter().any(is),
        _ => false,
    }
}

fn collect_operands(expr: ExprRef, is_condition: bool, edit: Span, found: &mut Vec<Capture>) {
    let span = span_of(expr);
    let is_open =
        (span.overlaps(edit) && !edit.contains(span)) || matches!(expr, ExprRef::Slice(_));
    let (parts, are_conditions): (Vec<&Expr>, _) = match expr {
        ExprRef::Starred(_) | ExprRef::Generator(_) => return,
        ExprRef::NumberLiteral(_)
        | ExprRef::StringLiteral(_)
        | ExprRef::BytesLiteral(_)
        | ExprRef::BooleanLiteral(_)
        | ExprRef::NoneLiteral(_) => return,
        ExprRef::Slice(slice) => {
            let bounds = [&slice.lower, &slice.upper, &slice.step];
            (
                bounds
                    .into_iter()
                    .filter_map(|bound| bound.as_deref())
                    .collect(),
                false,
            )
        }
        ExprRef::Tuple(tuple) if is_open || tuple.elts.iter().any(Expr::is_slice_expr) => {
            (tuple.iter().collect(), false)
        }
        _ if !is_open => return found.push(Capture { span, is_condition }),
        ExprRef::BoolOp(chain) => (chain.values.iter().collect(), is_condition),
        ExprRef::UnaryOp(unary) => (
            vec![&unary.operand],
            is_condition && unary.op == UnaryOp::Not,
        ),
        ExprRef::BinOp(binary) => (vec![&binary.left, &binary.right], false),
        ExprRef::Compare(compare) => (
            [&*compare.left]
                .into_iter()
                .chain(&compare.comparators)
                .collect(),
            false,
        ),
        ExprRef::Subscript(item) => (vec![&item.value, &item.slice], false),
        ExprRef::List(list) => (list.iter().collect(), false),
        ExprRef::Set(set) => (set.iter().collect(), false),
        ExprRef::Call(call) => {
            let receiver = call.func.as_attribute_expr().map(|method| &*method.value);
            let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
            (
                receiver
                    .into_iter()
                    .chain(&call.arguments.args)
                    .chain(keywords)
                    .collect(),
                false,
            )
        }
        _ => return,
    };
    for part in parts {
        collect_operands(part.into(), are_conditions, edit, found);
    }
}

/// The operands are numbered from `first`.
fn template(
    source: &Source,
    edit: Edit,
    whole: Span,
    operands: &[Capture],
    first: usize,
) -> Rewrite {
    let text = source.slice(whole);
    let inside = |span: Span| Span::new(span.start - whole.start, span.end - whole.start);
    let names = (first..).zip(operands).map(|(number, operand)| Edit {
        span: inside(operand.span),
        text: format!(" _fang_{number} "),
    });
    let edit = Edit {
        span: inside(edit.span),
        ..edit
    };
    let untouched = names.clone().filter(|name| !name.span.overlaps(edit.span));
    Rewrite {
        mutated: Edit::apply(text, untouched.chain([edit.clone()]).collect()),
        original: Edit::apply(text, names.collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comparison_with_a_long_table_is_not_watched() {
        let is_watched = |rows| {
            let text = format!("a in [b + c, {}]", "1, ".repeat(rows));
            let parsed = ruff_python_parser::parse_module(&text).unwrap();
            let found = subject(parsed.syntax(), &Mutant::examples("m.py", &text)[0]);
            matches!(found, Observable::Expression(_))
        };
        assert_eq!([100, 1000].map(is_watched), [true, false]);
    }
}
