//! Takes away a decorator, or a context manager whose value is not used.
//!
//! Each is replaced by one that does nothing, so that a probe can stand where it stood.

use ruff_python_ast::{AnyNodeRef, Expr};

use super::super::syntax::{dotted_name, lists, words_of};
use super::{Position, Proposer};

/// These say what a function is or where it is registered. Any use of it notices their loss.
const DEFINING: &str = "abstractmethod api_route argument asynccontextmanager callback classmethod command \
    contextmanager delete deleter display final fixture get getter group head hookimpl no_type_check \
    option options overload override pass_context pass_obj patch post put register route setter \
    shared_task singledispatch singledispatchmethod staticmethod task websocket wraps";

/// With one of these words in its name, a wrapper should change no result.
const TRANSPARENT: &str = "cache cached deprecated doc docs docstring grad instrument jit log logged \
    measure memoize memoized metrics njit profile span time timed timer timing trace traced tracer";

/// With one of these, it may be what keeps a test from real data or a real service.
const ISOLATING: &str = "chdir cwd dry fake isolated mock patch sandbox stub";

pub fn propose(position: Position, out: &mut Proposer) {
    let Some(wrapper) = position.expr else {
        return;
    };
    let (parent, holder) = (position.parent().node, position.parent().parent().node);
    let (new, hint) = match (parent, holder) {
        (AnyNodeRef::Decorator(_), AnyNodeRef::StmtFunctionDef(function)) if !defines(wrapper) => {
            let (decorator, name) = (position.excerpt(), &function.name);
            let hint = format!("Add a test of `{name}()` that fails without `@{decorator}`.");
            ("(lambda f: f)".to_owned(), hint)
        }
        (AnyNodeRef::WithItem(item), AnyNodeRef::StmtWith(with))
            if item.optional_vars.is_none() =>
        {
            let class = if with.is_async {
                "AsyncExitStack"
            } else {
                "nullcontext"
            };
            let hint = format!(
                "Add a test that fails if this block runs outside `{}`.",
                position.excerpt()
            );
            (format!("__import__(\"contextlib\").{class}()"), hint)
        }
        _ => return,
    };
    let mut words = dotted_name(wrapper).into_iter().flat_map(words_of);
    if !words.any(|it| lists(TRANSPARENT, &it) || lists(ISOLATING, &it))
        && position.can_remove(wrapper)
    {
        out.replace(position, &new, hint);
    }
}

fn defines(decorator: &Expr) -> bool {
    let names = dotted_name(decorator);
    names[0] == "click"
        || names
            .iter()
            .any(|it| lists(DEFINING, it) || it.ends_with("property"))
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Statement;

    #[test]
    fn a_decorator_that_enforces_something_is_taken_away() {
        let text = |decorator| format!("@{decorator}\ndef f(): pass");
        for decorator in ["admin_only", "transaction.atomic()"] {
            check(Statement, &text(decorator), &[&text("(lambda f: f)")]);
        }
        for decorator in [
            "property",
            "x.setter",
            "app.get(a)",
            "functools.lru_cache(a)",
            "wraps(g)",
            "mock_aws",
        ] {
            check(Statement, &text(decorator), &[]);
        }
        check(Statement, "@dataclass\nclass A: pass", &[]);
    }

    #[test]
    fn a_context_manager_is_taken_away_unless_it_binds_a_name_or_only_observes() {
        let expected =
            "with __import__(\"contextlib\").nullcontext(), a as b, tracer.start(): pass";
        check(
            Statement,
            "with LOCK, a as b, tracer.start(): pass",
            &[expected],
        );
        let expected = "async with __import__(\"contextlib\").AsyncExitStack(): pass";
        check(Statement, "async with LOCK: pass", &[expected]);
    }
}
