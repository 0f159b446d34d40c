//! Tells whether code already is the value that would replace it.

use syn::{Expr, ExprCall, Lit};

use super::finder::Finder;
use super::values::DEFAULT;
use crate::lang::rust::syntax::last_name;

/// Standard types whose `new` gives their default. That of any other type need not.
const EMPTY_WHEN_NEW: &str =
    "BTreeMap BTreeSet BinaryHeap HashMap HashSet LinkedList OsString PathBuf String Vec VecDeque";

impl Finder<'_> {
    /// `value` fits the type of `code`.
    pub fn is_same_value(&self, value: &str, code: &Expr) -> bool {
        if value == self.text(code) {
            return true;
        }
        if let Expr::Call(call) = code
            && let (Some(inner), 1) = (call.args.first(), call.args.len())
            && let Some(rest) = value.strip_prefix(self.text(&call.func))
            && let Some(value) = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'))
        {
            return self.is_same_value(value, inner);
        }
        match (value, code) {
            (_, Expr::Return(exit)) => exit
                .expr
                .as_ref()
                .is_some_and(|it| self.is_same_value(value, it)),
            ("1" | "1.0", _) => number(code) == Some(1.0),
            // Another type may make anything of an empty text.
            ("String::new()", Expr::MethodCall(call)) if call.method == "into" => {
                is_empty_text(&call.receiver)
            }
            (DEFAULT | "0" | "0.0" | "false" | "None" | "\"\"", _) => self.is_default(code),
            _ => value.ends_with("::new()") && self.is_default(code),
        }
    }

    fn is_default(&self, code: &Expr) -> bool {
        match code {
            Expr::Lit(it) => {
                matches!(&it.lit, Lit::Bool(it) if !it.value)
                    || number(code) == Some(0.0)
                    || is_empty_text(code)
            }
            Expr::Path(it) => it.path.is_ident("None"),
            Expr::Macro(it) => it.mac.path.is_ident("vec") && it.mac.tokens.is_empty(),
            Expr::MethodCall(it) => {
                (it.method == "to_string" || it.method == "to_owned") && is_empty_text(&it.receiver)
            }
            Expr::Call(it) => self.makes_default(it),
            Expr::Struct(it) => {
                let fields = it.fields.iter().map(|field| &field.expr);
                self.types.derives_default(&it.path)
                    && fields
                        .chain(it.rest.as_deref())
                        .all(|it| self.is_default(it))
            }
            _ => false,
        }
    }

    fn makes_default(&self, call: &ExprCall) -> bool {
        let Expr::Path(function) = &*call.func else {
            return false;
        };
        let owner = function.path.segments.iter().nth_back(1);
        let is_standard = owner.map(|it| it.ident.to_string()).is_some_and(|owner| {
            EMPTY_WHEN_NEW.split(' ').any(|it| it == owner) && !self.types.declares(&owner)
        });
        match (last_name(&function.path).as_str(), call.args.first()) {
            ("default", None) => owner.is_some() || function.qself.is_some(),
            ("new", None) => is_standard,
            ("from", Some(text)) => is_standard && is_empty_text(text),
            _ => false,
        }
    }
}

/// The value of a literal in any spelling.
pub fn number(code: &Expr) -> Option<f64> {
    match code {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(it), ..
        }) => it.base10_parse().ok(),
        Expr::Lit(syn::ExprLit {
            lit: Lit::Float(it),
            ..
        }) => it.base10_parse().ok(),
        _ => None,
    }
}

fn is_empty_text(code: &Expr) -> bool {
    matches!(code, Expr::Lit(syn::ExprLit { lit: Lit::Str(it), .. }) if it.value().is_empty())
}
