//! Each filter drops what it names, says so, and can be switched off.

use super::super::examples::{find, find_with};
use crate::model::Filter::{self, *};
use crate::settings::MutationSettings;

fn settings() -> MutationSettings {
    MutationSettings {
        skip_calls: vec!["print".into(), "*.metrics.*".into()],
        skip_keywords: vec!["label".into()],
        ..MutationSettings::default()
    }
}

/// Asserts that the filter declines something, and the original text of the mutants that remain.
#[track_caller]
fn check(filter: Filter, text: &str, remaining: &[&str]) {
    let (source, findings) = find_with(text, &settings());
    let originals: Vec<_> = findings
        .candidates
        .iter()
        .map(|it| source.slice(it.span))
        .collect();
    assert_eq!(originals, remaining, "{text}");
    assert!(!findings.declined.is_empty(), "{text}");
    assert!(
        findings.declined.iter().all(|it| it.filter == filter),
        "{text}"
    );

    let switched_off = MutationSettings {
        disabled_filters: [filter].into(),
        ..settings()
    };
    let (_, unfiltered) = find_with(text, &switched_off);
    assert!(unfiltered.candidates.len() > remaining.len(), "{text}");
    assert_eq!(unfiltered.declined, [], "{text}");
}

#[track_caller]
fn check_kept(text: &str) {
    let (_, findings) = find_with(text, &settings());
    assert_eq!(findings.declined, [], "{text}");
    assert!(!findings.candidates.is_empty(), "{text}");
}

#[test]
fn docstrings() {
    check(
        Docstrings,
        "'module'\ndef f():\n 'function'\nx = 1\n'attribute'",
        &["1"],
    );
    check(Docstrings, "f.__doc__ = 'text'", &[]);
}

#[test]
fn annotations_and_other_words_for_type_checkers() {
    check(
        Annotations,
        "def f[T: 'A'](a: 'A' = 1, *b: A | B) -> 'A': c: 'A' = 2",
        &["1", "2"],
    );
    check(Annotations, "x = typing.cast('A', 1)", &["1"]);
    for text in [
        "T = TypeVar('T', bound='A', covariant=True)",
        "Id = typing.NewType('Id', int)",
        "A: TypeAlias = 'B'",
        "type A = B | C",
        "Mode = Literal['r', 1]",
        "Maybe = int | str | None",
        "class A(Base['B']): pass",
    ] {
        check(Annotations, text, &[]);
    }
    check_kept("x = view.cast('B')");
}

#[test]
fn overloads() {
    check(
        Overloads,
        "@typing.overload\ndef f(a=1): ...\ndef f(a=2): ...",
        &["2"],
    );
}

#[test]
fn only_the_guarded_side_of_a_guard() {
    check(
        TypeChecking,
        "if t.TYPE_CHECKING: a = 1\nelse: a = 2",
        &["2"],
    );
    check(
        TypeChecking,
        "if not TYPE_CHECKING: a = 1\nelse: a = 2",
        &["1"],
    );
    check(
        MainGuard,
        "if __name__ == '__main__': run(1)\nelse: a = 2",
        &["2"],
    );
    check(MainGuard, "if '__main__' == __name__ and a: run()", &[]);
    check_kept("if name == '__main__': run()");
}

#[test]
fn dunder_all() {
    check(
        DunderAll,
        "__all__ = ['a']\n__all__ += ['b']\n__all__.append('c')",
        &[],
    );
}

#[test]
fn logging_and_branches_that_only_log() {
    for text in [
        "logging.info('a %s', b + 1)",
        "self._log.debug('a', exc_info=True)",
        "logging.getLogger('a').warning('b')",
        "if count > 1: LOGGER.error('a')",
    ] {
        check(Logging, text, &[]);
    }
    check(Logging, "if save(): log.info('a')", &["save()", "save()"]);
    check_kept("x = math.log(2), catalog.info(1)");
}

#[test]
fn skip_calls_match_whole_dotted_names() {
    check(
        SkipCalls,
        "print('a', end='')\nawait self.metrics.hits.add(1)\nx = 2",
        &["2"],
    );
    check_kept("pprint(1); metrics.add(1); self.print(1)");
}

#[test]
fn wording_goes_but_the_raise_and_its_data_stay() {
    let raise = "raise Http(404, f'no {a + 1}', code='gone')";
    check(
        ErrorMessages,
        raise,
        &[raise, "404", ", code='gone'", "'gone'"],
    );
    check(
        ErrorMessages,
        "x = ValueError('a %s' % b, detail='c'.format(d=1))",
        &[],
    );
    check(ErrorMessages, "msg = 'a'\nraise A(msg)", &["raise A(msg)"]);
    check(ErrorMessages, "warnings.warn('a')", &["warnings.warn('a')"]);
    check(ErrorMessages, "def f(a): assert a == b, 'c'", &["=="]);
    check(
        ErrorMessages,
        "class AError(B):\n def f(): x = super().__init__('a')",
        &[],
    );
    check_kept("raise self.make_error('required')");
}

#[test]
fn what_django_only_displays() {
    check(
        DisplayText,
        "class A:\n a = Field(7, help_text='b')\n class Meta:\n  verbose_name = 'c'",
        &["7"],
    );
    check_kept("help_text = 'a'");
}

#[test]
fn what_a_module_says_about_itself() {
    check(DisplayText, "__version__ = '1.2'\na = 7", &["7"]);
    check(
        DisplayText,
        "try: import a\nexcept A: __version__ = '0'",
        &[],
    );
    check(DisplayText, "__credits__ = ['a', 'b']", &[]);
    check_kept("__version__ = '.'.join(parts)");
    check_kept("class Format:\n __version__ = '2'");
}

#[test]
fn help_texts_go_but_the_same_keywords_as_data_stay() {
    check(
        DisplayText,
        "x = p.add_argument('-n', help='a', metavar='N')",
        &["'-n'"],
    );
    check(
        DisplayText,
        "@app.get('/a', summary='b', tags=['c'])\ndef f(): ...",
        &["'/a'"],
    );
    check(
        DisplayText,
        "try: from pydantic.v1 import Field\nexcept ImportError: pass\nx = Field(7, description='a')",
        &["7"],
    );
    check_kept("from .pydantic import Field\nx = Field(description='a')");
    check_kept("import pydantic\nx = Product(description='a', title='b')");
    check(
        DisplayText,
        "import typer as t\nx = t.Option(7, help='a')",
        &["7"],
    );
    check_kept("from pydantic import BaseModel\nx = File(title='a')");
    check_kept("x = posts.get(title='a')");
    check_kept("@app.get(path, version=2)\ndef f(): ...");
}

#[test]
fn skip_keywords_match_whole_names() {
    check(SkipKeywords, "x = f(1, label='a' + b)", &["1"]);
    check_kept("label = f(labels='a')");
}

#[test]
fn a_platform_check_goes_but_its_branches_and_other_conditions_stay() {
    check(
        PlatformChecks,
        "if sys.version_info >= (3, 11): a = 1\nelse: a = 2",
        &["1", "2"],
    );
    for text in [
        "NEW = sys.version_info[:2] > (3, 9) and not sys.platform.startswith('win')",
        "UNIX = os.name in {'posix'} or platform.system().lower() == 'darwin'",
    ] {
        check(PlatformChecks, text, &[]);
    }
    check(
        PlatformChecks,
        "x = os.name == 'nt' and a > b",
        &["and", ">", ">"],
    );
    check_kept("x = sys.version_info >= wanted");
    check_kept("x = order.platform == 'web'");
}

#[test]
fn only_stubs_of_abstract_methods_and_protocols() {
    check(
        Stubs,
        "@abc.abstractmethod\ndef f(a=1): raise NotImplementedError",
        &[],
    );
    check(
        Stubs,
        "class A(Protocol[T]):\n def f(a=1): ...\n def g(a=2): b = a",
        &["2"],
    );
    check_kept("@abstractmethod\ndef f(a): a.close()");
    check_kept("class A:\n def f(a): raise NotImplementedError");
}

#[test]
fn assert_never() {
    check(AssertNever, "typing.assert_never(a)\nb = 1", &["1"]);
    check(AssertNever, "def f(a): return assert_never(a)", &[]);
}

#[test]
fn a_filter_is_recorded_once_and_only_where_it_dropped_something() {
    let (source, findings) = find("def f(a: int) -> str:\n log.info('a', 1)");
    let declined: Vec<_> = findings
        .declined
        .iter()
        .map(|it| source.slice(it.span))
        .collect();
    assert_eq!(declined, ["log.info('a', 1)"]);
}

#[test]
#[cfg(unix)]
fn branches_for_another_system_go() {
    let settings = MutationSettings {
        disabled_filters: [PlatformChecks].into(),
        ..settings()
    };
    for (text, remaining) in [
        ("if sys.platform == 'win32': a = 1\nelse: a = 2", "2"),
        ("if os.name != 'nt': a = 1\nelif b: a = 2\nelse: a = 3", "1"),
        ("if b: a = 1\nelif b and os.name in ('nt',): a = 2", "1"),
        ("a = 1 if sys.platform.startswith('win') else 2", "2"),
        ("if b or platform.system() == 'Windows': a = 1", "1"),
        ("if os.name in 'posix nt': a = 1\nelse: a = 2", "12"),
    ] {
        let (source, findings) = find_with(text, &settings);
        let originals = findings.candidates.iter().map(|it| source.slice(it.span));
        let numbers = originals.filter(|it| it.parse::<u8>().is_ok());
        assert_eq!(String::from_iter(numbers), remaining, "{text}");
    }
}

#[test]
#[cfg(unix)]
fn a_filtered_twin_leaves_the_id_of_the_other_as_it_was() {
    let text = "if os.name == 'nt':\n  a = 1\nelse:\n  a = 1";
    let last_id = |disabled: &[Filter]| {
        let settings = MutationSettings {
            disabled_filters: disabled.iter().copied().collect(),
            ..settings()
        };
        let source = std::sync::Arc::new(crate::model::Source::from_text("m.py", text));
        let findings = super::super::find_mutants(&source, &settings).unwrap();
        let mut mutants = crate::model::Mutant::identify(&source, findings.candidates);
        mutants.pop().unwrap().id
    };
    assert_eq!(last_id(&[]), last_id(&[OtherPlatforms]));
}

#[test]
fn repr_goes_and_str_stays() {
    check(DebugOutput, "def __repr__(self): return 'A'", &[]);
    check_kept("def __str__(self): return 'A'");
}

#[test]
fn an_assertion_stays_only_if_it_checks_a_caller() {
    check(Invariants, "def _f(a): assert a > b", &[]);
    check(Invariants, "def f(self): assert self.a is not None", &[]);
    check_kept("def __post_init__(self): assert self.a > b");
    check_kept("def f(a):\n c = b - a\n assert c > 0");
    check_kept("@validator\ndef _f(a): assert a > b");
    check_kept("def _f(a): assert take(a + 1)");
    check(Invariants, "def f(): raise AssertionError", &[]);
    check_kept("def f(a): assert a > b");
    check_kept("def _assert_small(a): assert a > b");
    check_kept("def f(a):\n if a: raise AssertionError");
}

#[test]
fn sizes_of_caches_and_levels_of_warnings_go() {
    check(CapacityHints, "f = lru_cache(maxsize=8)", &[]);
    check(ErrorMessages, "a = warnings.warn(b, stacklevel=2)", &[]);
    check_kept("q = Queue(maxsize=8)");
}
