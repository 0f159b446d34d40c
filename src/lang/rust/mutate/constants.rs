//! Finds the constants that can be switched: those whose every use is in sight, and at run time.

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::token::Brace;
use syn::visit::{self, Visit};
use syn::{Block, File, ItemConst, ItemMod, Meta, Token, Type, UseGlob, Visibility};

use crate::lang::rust::syntax::{bytes, last_name, span_of};
use crate::model::{Span, separates_words};

/// Each mutant repeats the value.
const LONGEST_VALUE: usize = 2000;
/// No method of these gives away an address, which a switch would make short-lived.
const PLAIN_TYPES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize Duration";
/// What may stand before `!(`. Any other macro may name a constant behind the caller's back.
const OPEN_BOOKS: &str = "if while assert assert_eq assert_ne cfg concat debug_assert \
    debug_assert_eq debug_assert_ne eprint eprintln format format_args matches panic print println \
    todo unimplemented unreachable vec write writeln";
/// The attributes and derives that are known to name no constant by themselves.
const INERT_ATTRIBUTES: &str = "allow automatically_derived cfg cfg_attr clippy cold default deny \
    deprecated derive doc expect export_name feature forbid ignore inline link link_name link_section \
    macro_export macro_use mutants must_use no_main no_mangle no_std non_exhaustive path proc_macro \
    proc_macro_attribute proc_macro_derive recursion_limit repr rustfmt should_panic target_feature \
    test tokio track_caller unsafe used warn \
    Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd \
    Deserialize Serialize serde Error error from source thiserror";

#[derive(Clone, Debug)]
pub struct Constant {
    pub kind: Span,
    pub value: Span,
    /// Of the whole declaration.
    pub end: usize,
    pub uses: Vec<Span>,
}

/// `evaluated` are the bare names that are read at run time, where a switch could stand instead.
pub fn switchable(file: &File, evaluated: &HashSet<Span>) -> Vec<Constant> {
    let mut private = PrivateConstants {
        scope: Span::new(0, usize::MAX),
        found: Vec::new(),
        with_globs: Vec::new(),
    };
    private.visit_file(file);
    if private.found.is_empty() {
        return Vec::new();
    }
    let mut mentions = Mentions::default();
    mentions.read(file.to_token_stream());
    mentions.visit_file(file);
    mentions.blind_spots.sort();
    mentions.by_word.values_mut().for_each(|spans| spans.sort());
    let constant = |(item, scope): (&ItemConst, Span)| {
        let mut uses = within(scope, mentions.by_word.get(&item.ident.to_string())?).to_vec();
        uses.retain(|&it| it != bytes(item.ident.span()));
        let is_in_sight = within(scope, &mentions.blind_spots).is_empty();
        let may_be_shadowed = |name: Span| {
            let mut inner = private.with_globs.iter().filter(|&&it| it != scope);
            inner.any(|&it| scope.contains(it) && it.contains(name))
        };
        let is_read = |&it: &Span| evaluated.contains(&it) && !may_be_shadowed(it);
        let is_switchable = !uses.is_empty() && uses.iter().all(is_read);
        (is_in_sight && is_switchable).then(|| Constant {
            kind: Span::new(
                bytes(item.colon_token.span).end,
                bytes(item.eq_token.span).start,
            ),
            value: span_of(&*item.expr),
            end: bytes(item.semi_token.span).end,
            uses,
        })
    };
    private.found.iter().copied().filter_map(constant).collect()
}

/// `tokens` are sorted.
fn within(scope: Span, tokens: &[Span]) -> &[Span] {
    let before = |offset| tokens.partition_point(|it| it.start < offset);
    &tokens[before(scope.start)..before(scope.end)]
}

struct PrivateConstants<'ast> {
    scope: Span,
    /// Each with the code that can see it.
    found: Vec<(&'ast ItemConst, Span)>,
    /// The scopes with a `use a::*`, which may bring in any name.
    with_globs: Vec<Span>,
}

impl PrivateConstants<'_> {
    fn within(&mut self, braces: &Brace, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, bytes(braces.span.join()));
        visit(self);
        self.scope = outer;
    }
}

impl<'ast> Visit<'ast> for PrivateConstants<'ast> {
    fn visit_item_const(&mut self, item: &'ast ItemConst) {
        let is_plain = match &*item.ty {
            Type::Path(it) => is_among(&last_name(&it.path), PLAIN_TYPES),
            other => matches!(other, Type::Reference(_)),
        };
        let is_inert = |it: &syn::Attribute| is_among(&last_name(it.path()), "doc allow expect");
        let value = span_of(&*item.expr);
        if is_plain
            && item.vis == Visibility::Inherited
            && item.attrs.iter().all(is_inert)
            && value.end - value.start <= LONGEST_VALUE
        {
            self.found.push((item, self.scope));
        }
    }

    fn visit_use_glob(&mut self, _: &'ast UseGlob) {
        self.with_globs.push(self.scope);
    }

    fn visit_item_mod(&mut self, item: &'ast ItemMod) {
        if let Some((braces, _)) = &item.content {
            self.within(braces, |it| visit::visit_item_mod(it, item));
        }
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.within(&block.brace_token, |it| visit::visit_block(it, block));
    }
}

#[derive(Default)]
struct Mentions {
    /// Also within strings, where formats and attributes name things.
    by_word: HashMap<String, Vec<Span>>,
    /// Where code stands that this file does not show.
    blind_spots: Vec<Span>,
}

impl Mentions {
    fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        if let [
            TokenTree::Ident(name),
            TokenTree::Punct(sign),
            TokenTree::Literal(_),
        ] = &tokens[..]
            && name == "doc"
            && sign.as_char() == '='
        {
            return;
        }
        for (index, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.read(group.stream());
                continue;
            }
            let (text, span) = (token.to_string(), bytes(token.span()));
            let is_blind_spot = match (token, &tokens[index + 1..]) {
                (TokenTree::Ident(_), [TokenTree::Punct(mark), TokenTree::Group(_), ..]) => {
                    mark.as_char() == '!' && !is_among(&text, OPEN_BOOKS)
                }
                (_, [_, TokenTree::Punct(mark), ..]) => text == "mod" && mark.as_char() == ';',
                _ => false,
            };
            self.blind_spots.extend(is_blind_spot.then_some(span));
            for word in text.split(separates_words) {
                // In `{:0WIDTH$}` the zero is a flag.
                let word = word.trim_start_matches('0');
                self.by_word.entry(word.to_owned()).or_default().push(span);
            }
        }
    }
}

impl Visit<'_> for Mentions {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if may_expand(&attribute.meta) {
            self.blind_spots.push(bytes(attribute.pound_token.span));
        }
    }
}

/// Whether the attribute may run a macro whose output reads any constant in scope.
fn may_expand(attribute: &Meta) -> bool {
    let first = attribute.path().segments.first();
    let name = first.map(|it| it.ident.to_string()).unwrap_or_default();
    match (name.as_str(), attribute) {
        ("derive" | "cfg_attr", Meta::List(list)) => {
            let inner = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            let condition = usize::from(name == "cfg_attr");
            inner.map_or(true, |it| it.iter().skip(condition).any(may_expand))
        }
        _ => !is_among(&name, INERT_ATTRIBUTES),
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

#[cfg(test)]
mod tests {
    use crate::lang::rust::mutate::find;
    use crate::model::Source;

    fn is_switched(text: &str) -> bool {
        let source = Source::from_text("lib.rs", text);
        let found = find(&source, &Default::default(), &Default::default(), false).unwrap();
        let mut proposals = found.proposals.iter();
        let (_, placement) = proposals.find(|it| source.slice(it.0.span) == "7").unwrap();
        !placement.slots.is_empty()
    }

    #[test]
    fn a_private_constant_that_is_only_read_at_run_time_gets_a_switch() {
        for text in [
            "/// N is odd.\nconst N: u8 = 7; fn f() { g(N); if !(N > x) { println!(\"{}\", N) } }",
            "mod other; fn f() { const N: &[u8] = &[7]; g(N) } fn h() { m!(N) }",
            "#[allow(unused)] const N: Duration = g(7); fn f() { while !(a < N) {} }",
            "const N: u8 = 7; #[inline] fn f() { g(N) }
             #[derive(Clone)] #[cfg_attr(feature = \"a\", derive(serde::Serialize))] struct S;",
            "mod a { const N: u8 = 7; fn f() { g(N) } } const M: u8 = N;",
            "use a::*; const N: u8 = 7; fn f() { g(N) } fn h() { use b::*; }",
        ] {
            assert!(is_switched(text), "{text}");
        }
    }

    #[test]
    fn any_use_that_a_switch_would_miss_rules_it_out() {
        for other_use in [
            "const M: u8 = N;",
            "const fn h() -> u8 { N }",
            "fn h(a: [u8; N]) {}",
            "fn h() { match x { N => g(), _ => {} } }",
            "fn h() { g(&N) }",
            "fn h() { g(self::N) }",
            "fn h() { println!(\"{N}\") }",
            "fn h() { println!(\"{x:0N$}\") }",
            "fn h() { write!(doc, \"{N}\") }",
            "fn h() { use other::*; g(N) }",
            "mod a { use other::*; fn h() { g(N) } }",
            "fn h() { theirs!() }",
            "fn h() { [0; N] }",
            "mod child;",
            "#[derive(Debug, Theirs)] struct S;",
            "#[cfg_attr(unix, derive(their::Own))] struct S;",
            "#[theirs] fn h() {}",
            "use self::N as M;",
            "#[test] fn t() { g(N) }",
        ] {
            let text = format!("const N: u8 = 7; fn f() {{ g(N) }} {other_use}");
            assert!(!is_switched(&text), "{other_use}");
        }
    }

    #[test]
    fn a_constant_after_a_block_is_seen_by_its_whole_module() {
        assert!(is_switched("fn e() {} const N: u8 = 7; fn f() { g(N) }"));
        assert!(!is_switched(
            "const N: u8 = 7; mod a { const M: u8 = super::N; } fn f() { g(N) }"
        ));
    }

    #[test]
    fn other_constants_keep_their_own_build() {
        for constant in [
            "pub(crate) const N: u8 = 7;",
            "#[cfg(unix)] const N: u8 = 7;",
            "const N: [u8; 1] = [7];",
            "static N: u8 = 7;",
        ] {
            let text = format!("{constant} fn f() {{ g(N) }}");
            assert!(!is_switched(&text), "{constant}");
        }
    }
}
