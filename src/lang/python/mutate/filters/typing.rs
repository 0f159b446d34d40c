//! Annotations, and ordinary expressions that only speak to a type checker.

use ruff_python_ast::{AnyNodeRef, Expr, Operator};

use super::{Position, last_name};

/// Everything that these are given describes a type.
const TYPE_FACTORIES: &[&str] = &[
    "TypeVar",
    "NewType",
    "ParamSpec",
    "TypeVarTuple",
    "TypeAliasType",
    "ForwardRef",
];

/// The first argument of these is a type or a type's name.
const TYPE_FIRST: &[&str] = &["NamedTuple", "namedtuple", "TypedDict"];

const GENERICS: &[&str] = &[
    "Literal",
    "Optional",
    "Union",
    "Callable",
    "Type",
    "List",
    "Dict",
    "Set",
    "FrozenSet",
    "Tuple",
    "Mapping",
    "MutableMapping",
    "Sequence",
    "Iterable",
    "Iterator",
    "Generator",
    "Awaitable",
    "Generic",
    "Protocol",
    "ClassVar",
];

pub fn is_type(position: Position) -> bool {
    position.is_annotation()
        || is_type_argument(position)
        || match position.node {
            AnyNodeRef::StmtAnnAssign(assign) => last_name(&assign.annotation) == "TypeAlias",
            AnyNodeRef::ExprCall(call) => TYPE_FACTORIES.contains(&last_name(&call.func)),
            AnyNodeRef::ExprBinOp(binary) => {
                binary.op == Operator::BitOr && binary.right.is_none_literal_expr()
            }
            _ => false,
        }
}

fn is_type_argument(position: Position) -> bool {
    let parent = position.parent();
    match (parent.node, parent.parent().node) {
        (AnyNodeRef::Arguments(arguments), AnyNodeRef::ExprCall(call)) => {
            let name = last_name(&call.func);
            position.is_some(arguments.args.first())
                && (TYPE_FIRST.contains(&name) || name == "cast" && is_from_typing(&call.func))
        }
        (AnyNodeRef::ExprSubscript(item), _) => {
            let is_base_class = parent.parent().parent().node.is_stmt_class_def()
                && parent.parent().node.is_arguments();
            position.is(&item.slice)
                && (is_base_class || GENERICS.contains(&last_name(&item.value)))
        }
        _ => false,
    }
}

/// Other libraries have a `cast` that does convert.
fn is_from_typing(function: &Expr) -> bool {
    function.as_attribute_expr().is_none_or(|it| {
        matches!(
            last_name(&it.value).trim_start_matches('_'),
            "typing" | "typing_extensions" | "t" | "tp"
        )
    })
}
