//! Chooses the expression whose value shows whether an edit made a difference.
//!
//! That is the widest run of operators around the edit. Its operands are captured as the tests
//! evaluate them, so that the mutated value can be worked out without running anything twice.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprRef, ModModule, UnaryOp};

use super::{ancestors, span_of};
use crate::model::{Difference, Edit, Evidence, Mutant, Operator, Rewrite, Site, Source, Span};

/// Calls whose result the runtime can work out, and which often hide a change in an argument.
const SEEN_THROUGH: &[&str] = &[
    "abs", "get", "len", "max", "min", "round", "rsplit", "split",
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
    if top == 0 && operator == Operator::Constant && !is_condition {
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
    Observable::Expression(Watched {
        whole: Capture {
            span: whole,
            is_condition,
        },
        observed: mutant.rewrite(whole),
        template: template(mutant, whole, &operands),
        operands,
        is_result: true,
        drops_effects: operator == Operator::Return
            && (nodes[top].as_expr_ref()).is_some_and(may_have_effects),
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
    let Rewrite { original, mutated } = template(mutant, statement, &[operand]);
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

fn template(mutant: &Mutant, whole: Span, operands: &[Capture]) -> Rewrite {
    let text = mutant.source.slice(whole);
    let inside = |span: Span| Span::new(span.start - whole.start, span.end - whole.start);
    let names = operands.iter().enumerate().map(|(number, operand)| Edit {
        span: inside(operand.span),
        text: format!(" _fang_{number} "),
    });
    let edit = Edit {
        span: inside(mutant.change.span),
        ..mutant.edit()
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
