//! A node of the syntax tree, together with everything around it.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::code::Code;
use super::syntax::{blocks, last_name};
use crate::model::Span;

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub node: AnyNodeRef<'a>,
    /// The same node, if it is an expression.
    pub expr: Option<&'a Expr>,
}

#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub code: Code<'a>,
    pub node: AnyNodeRef<'a>,
    pub expr: Option<&'a Expr>,
    /// From the module down to the parent.
    above: &'a [Step<'a>],
}

impl Ranged for Position<'_> {
    fn range(&self) -> TextRange {
        self.node.range()
    }
}

impl<'a> Position<'a> {
    pub fn new(code: Code<'a>, above: &'a [Step<'a>], step: Step<'a>) -> Self {
        Self {
            code,
            node: step.node,
            expr: step.expr,
            above,
        }
    }

    /// The module is its own parent.
    pub fn parent(self) -> Self {
        self.ancestors().next().unwrap_or(self)
    }

    /// Nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let steps = self.above.iter().enumerate().rev();
        steps.map(move |(depth, &step)| Self::new(self.code, &self.above[..depth], step))
    }

    /// Whether this is that child of its parent.
    pub fn is(self, child: &Expr) -> bool {
        self.expr.is_some_and(|expr| std::ptr::eq(expr, child))
    }

    pub fn is_some(self, child: Option<&Expr>) -> bool {
        child.is_some_and(|child| self.is(child))
    }

    pub fn excerpt(self) -> String {
        self.code.excerpt(self)
    }

    /// The statements before and after this one in its block.
    pub fn neighbours(self) -> (&'a [Stmt], &'a [Stmt]) {
        let around = |block: &'a [Stmt]| {
            let index = block
                .binary_search_by_key(&self.start(), Ranged::start)
                .ok()?;
            Some((&block[..index], &block[index + 1..]))
        };
        let mut blocks = blocks(self.parent().node).into_iter();
        blocks.find_map(around).unwrap_or_default()
    }

    /// Whether this is the test of a branch, loop, comprehension filter or guard.
    pub fn is_condition(self) -> bool {
        match self.parent().node {
            AnyNodeRef::StmtIf(_)
            | AnyNodeRef::ElifElseClause(_)
            | AnyNodeRef::StmtWhile(_)
            | AnyNodeRef::MatchCase(_) => self.expr.is_some(),
            AnyNodeRef::ExprIf(choice) => self.is(&choice.test),
            AnyNodeRef::Comprehension(clause) => self.start() >= clause.iter.end(),
            _ => false,
        }
    }

    /// Whether only the truth of this expression is used.
    pub fn is_tested(self) -> bool {
        let parent = self.parent();
        self.is_condition() || (parent.node.is_expr_bool_op() && parent.is_tested())
    }

    /// The call that this is an argument of, by position or by name.
    pub fn call(self) -> Option<&'a ExprCall> {
        let mut outer = self.ancestors().skip_while(|it| it.node.is_keyword());
        outer.next().filter(|it| it.node.is_arguments())?;
        outer.next()?.node.expr_call()
    }

    /// Whether this is the root of an annotation, of type parameters, or of a `type` statement.
    pub fn is_annotation(self) -> bool {
        match (self.parent().node, self.node) {
            (_, AnyNodeRef::TypeParams(_) | AnyNodeRef::StmtTypeAlias(_)) => true,
            (AnyNodeRef::Parameter(parameter), _) => self.is_some(parameter.annotation()),
            (AnyNodeRef::StmtFunctionDef(function), _) => self.is_some(function.returns.as_deref()),
            (AnyNodeRef::StmtAnnAssign(assign), _) => self.is(&assign.annotation),
            _ => false,
        }
    }

    /// A string that stands alone documents what precedes it, wherever it is.
    pub fn is_docstring(self) -> bool {
        matches!(self.node, AnyNodeRef::StmtExpr(it) if it.value.is_string_literal_expr())
    }

    /// Whether taking `expr` away from here changes nothing until this place runs. A `yield` makes
    /// a generator, `:=` makes a local, and `await` makes a generator expression asynchronous.
    pub fn can_remove(self, expr: &Expr) -> bool {
        let in_generator = || self.ancestors().any(|it| it.node.is_expr_generator());
        !any_over_expr(expr, |part| {
            let clauses = match part {
                Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Named(_) => return true,
                Expr::Await(_) => return in_generator(),
                Expr::ListComp(it) => &it.generators,
                Expr::SetComp(it) => &it.generators,
                Expr::DictComp(it) => &it.generators,
                _ => return false,
            };
            clauses.iter().any(|clause| clause.is_async) && in_generator()
        })
    }

    /// The enclosing function as a caller would name it: `total()`, or `Cart()` for `__init__`.
    pub fn function(self) -> Option<String> {
        self.ancestors().find_map(|position| {
            let function = position.node.stmt_function_def()?;
            let is_property = function
                .decorator_list
                .iter()
                .any(|decorator| last_name(&decorator.expression).ends_with("property"));
            let call = if is_property { "" } else { "()" };
            Some(match (position.parent().node, function.name.as_str()) {
                (AnyNodeRef::StmtClassDef(class), "__init__") => format!("{}()", class.name),
                (AnyNodeRef::StmtClassDef(class), name) => format!("{}.{name}{call}", class.name),
                (_, name) => format!("{name}()"),
            })
        })
    }
}

pub fn span(node: impl Ranged) -> Span {
    Span::new(node.start().to_usize(), node.end().to_usize())
}
