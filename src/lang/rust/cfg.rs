//! Conditions of `#[cfg]`, and what else attributes say about an item.

use std::collections::HashSet;
use std::fmt;

use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, LitStr, Meta, Token};

use super::syntax::last_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cfg {
    /// Spelled as `rustc --print cfg` does: `unix`, `feature="std"`.
    Set(String),
    Not(Box<Cfg>),
    All(Vec<Cfg>),
    Any(Vec<Cfg>),
}

/// The options that one run of the compiler had.
pub type ActiveCfg = HashSet<String>;

impl Cfg {
    pub const ALWAYS: Self = Self::All(Vec::new());

    pub fn feature(name: &str) -> Self {
        Self::Set(format!("feature={name:?}"))
    }

    /// What all the `#[cfg]` among `attributes` ask for.
    pub fn of(attributes: &[Attribute]) -> Self {
        let gates = attributes
            .iter()
            .filter(|found| found.path().is_ident("cfg"));
        let parsed = gates.filter_map(|gate| gate.parse_args_with(Self::list).ok());
        parsed.flatten().fold(Self::ALWAYS, Self::and)
    }

    pub fn and(self, other: Self) -> Self {
        let mut parts = Vec::new();
        for side in [self, other] {
            match side {
                Self::All(inner) => parts.extend(inner),
                single => parts.push(single),
            }
        }
        parts.dedup();
        Self::All(parts)
    }

    pub fn holds(&self, active: &ActiveCfg) -> bool {
        self.evaluate(&|option| Some(active.contains(option))) == Some(true)
    }

    /// Whether only a test build can meet the condition.
    pub fn is_test_only(&self) -> bool {
        let given = |test| self.evaluate(&|option| (option == "test").then_some(test));
        given(false) == Some(false) && given(true) != Some(false)
    }

    /// `None` unless the operating system alone decides.
    pub fn holds_on_this_system(&self) -> Option<bool> {
        use std::env::consts::{FAMILY, OS};
        self.evaluate(&|option| match option.split_once('=') {
            Some(("target_os", name)) => Some(name.trim_matches('"') == OS),
            Some(("target_family", name)) => Some(name.trim_matches('"') == FAMILY),
            _ => matches!(option, "unix" | "windows").then_some(option == FAMILY),
        })
    }

    /// The parts that `active` does not meet.
    pub fn unmet(&self, active: &ActiveCfg) -> Self {
        match self {
            Self::All(parts) => {
                let unmet = parts.iter().filter(|part| !part.holds(active));
                Self::All(unmet.cloned().collect())
            }
            other => other.clone(),
        }
    }

    /// `None` where the answer depends on an option that `is_set` does not know.
    fn evaluate(&self, is_set: &dyn Fn(&str) -> Option<bool>) -> Option<bool> {
        let decided_by = |parts: &[Self], decisive: bool| {
            let values: Vec<_> = parts.iter().map(|part| part.evaluate(is_set)).collect();
            if values.contains(&Some(decisive)) {
                return Some(decisive);
            }
            (!values.contains(&None)).then_some(!decisive)
        };
        match self {
            Self::Set(option) => option.parse().ok().or_else(|| is_set(option)),
            Self::Not(inner) => inner.evaluate(is_set).map(|value| !value),
            Self::All(parts) => decided_by(parts, false),
            Self::Any(parts) => decided_by(parts, true),
        }
    }

    fn list(input: ParseStream) -> syn::Result<Vec<Self>> {
        let parts = Punctuated::<Self, Token![,]>::parse_terminated(input)?;
        Ok(parts.into_iter().collect())
    }
}

impl Parse for Cfg {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let name = Ident::parse_any(input)?.unraw().to_string();
        if input.parse::<Option<Token![=]>>()?.is_some() {
            let value = input.parse::<LitStr>()?.value();
            return Ok(Self::Set(format!("{name}={value:?}")));
        }
        if !input.peek(syn::token::Paren) {
            return Ok(Self::Set(name));
        }
        let inner;
        syn::parenthesized!(inner in input);
        let parts = Self::list(&inner)?;
        match name.as_str() {
            "all" => Ok(Self::All(parts)),
            "any" => Ok(Self::Any(parts)),
            "not" => Ok(Self::Not(Box::new(Self::All(parts)))),
            _ => Err(input.error("unknown predicate")),
        }
    }
}

impl fmt::Display for Cfg {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, parts) = match self {
            Self::Set(option) => return out.write_str(&option.replacen('=', " = ", 1)),
            Self::Not(inner) => return write!(out, "not({inner})"),
            Self::All(parts) => ("all", parts),
            Self::Any(parts) => ("any", parts),
        };
        match parts.as_slice() {
            [only] => only.fmt(out),
            _ => {
                let parts: Vec<_> = parts.iter().map(Self::to_string).collect();
                write!(out, "{name}({})", parts.join(", "))
            }
        }
    }
}

/// Each attribute with the condition of the `cfg_attr` that holds it, if any does.
pub fn unfold(attributes: &[Attribute]) -> Vec<(Cfg, Meta)> {
    let conditional = |input: ParseStream| {
        let condition: Cfg = input.parse()?;
        input.parse::<Token![,]>()?;
        let metas = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
        Ok(metas.into_iter().map(move |meta| (condition.clone(), meta)))
    };
    let mut unfolded = Vec::new();
    for attribute in attributes {
        if attribute.path().is_ident("cfg_attr") {
            unfolded.extend(attribute.parse_args_with(conditional).into_iter().flatten());
        } else if !attribute.path().is_ident("doc") {
            unfolded.push((Cfg::ALWAYS, attribute.meta.clone()));
        }
    }
    unfolded
}

/// `#[test]`, `#[tokio::test]`, `#[rstest]`, `#[bench]`, `#[cfg(test)]` and the like.
pub fn marks_test(attributes: &[Attribute]) -> bool {
    const NAMES: &[&str] = &["bench", "proptest", "quickcheck", "rstest", "test"];
    let is_test = |(_, meta): &(Cfg, Meta)| {
        let name = last_name(meta.path());
        NAMES.contains(&name.as_str()) || name.ends_with("_test") || name.starts_with("test_")
    };
    unfold(attributes).iter().any(is_test) || Cfg::of(attributes).is_test_only()
}

pub fn marks_skip(attributes: &[Attribute]) -> bool {
    unfold(attributes).iter().any(|(_, meta)| {
        let names = meta.path().segments.iter().map(|part| &part.ident);
        names.eq(["mutants", "skip"].iter())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cfg(text: &str) -> Cfg {
        syn::parse_str(text).unwrap()
    }

    #[test]
    fn only_conditions_that_need_test_are_test_only() {
        assert!(cfg("test").is_test_only());
        assert!(cfg(r#"all(test, feature = "x")"#).is_test_only());
        assert!(!cfg(r#"any(test, feature = "x")"#).is_test_only());
        assert!(!cfg("not(test)").is_test_only());
        assert!(!cfg("any()").is_test_only());
    }

    #[test]
    fn the_unmet_part_is_named() {
        let active = ActiveCfg::from(["unix".to_owned()]);
        let gate = cfg(r#"all(unix, not(windows), feature = "x")"#);
        assert!(!gate.holds(&active));
        assert_eq!(gate.unmet(&active).to_string(), r#"feature = "x""#);
    }
}
