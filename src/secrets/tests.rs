//! Each rule, on a project without git that has one test file and some settings.

use std::fs;

use super::*;
use crate::model::{Difference, Evidence, Rewrite};

const TESTS: &str = r#"
@parametrize("case", ["abc", "café", "a\tb", "two words", "horse", 1_000_000])
def test_login(case):  # staple wombat
    raise Refused("wrong login")
"#;

fn with_secrets(files: &[(&str, &str)], check: impl FnOnce(&Secrets)) {
    let project = tempfile::tempdir().unwrap();
    for (path, text) in [("test_app.py", TESTS)].iter().chain(files) {
        fs::write(project.path().join(path), text).unwrap();
    }
    check(&Secrets::new(&Settings {
        project: project.path().to_owned(),
        ..Settings::default()
    }));
}

/// `«text»` marks what must be masked.
fn check(files: &[(&str, &str)], mask: fn(&Secrets, &str) -> String, examples: &[&str]) {
    with_secrets(files, |secrets| {
        for marked in examples {
            let parts = marked.split(['«', '»']).enumerate();
            let expected = String::from_iter(parts.map(|(at, part)| [part, "***"][at % 2]));
            assert_eq!(mask(secrets, &marked.replace(['«', '»'], "")), expected);
            assert_eq!(mask(secrets, &expected), expected);
        }
    });
}

fn observed(secrets: &Secrets, from: &str, to: &str) -> String {
    let mut evidence = Evidence::NotAsserted {
        observed: Rewrite {
            original: "f(x)".into(),
            mutated: "f(x) + \"XX\"".into(),
        },
        difference: Difference::Value {
            from: Some(from.into()),
            to: Some(to.into()),
        },
    };
    secrets.mask_evidence(vec![&mut evidence]);
    match evidence {
        Evidence::NotAsserted {
            difference: Difference::Value { from, to },
            ..
        } => format!("{} > {}", from.unwrap(), to.unwrap()),
        other => panic!("{other:?}"),
    }
}

fn check_values(env: &str, examples: &[(&str, &str)]) {
    with_secrets(&[(".env", env)], |secrets| {
        for (value, shown) in examples {
            assert_eq!(observed(secrets, value, "None"), format!("{shown} > None"));
        }
    });
}

#[test]
fn tracked_strings_and_ordinary_numbers_are_shown() {
    let values = [
        "'two words'",
        "\"café\"",
        r"'a\tb'",
        "b'abc'",
        "''",
        "'XX'",
        "truthy",
        "-1.5",
        "31415",
        "1000000",
    ];
    check_values("", &values.map(|value| (value, value)));
}

#[test]
fn any_other_string_is_described() {
    check_values(
        "",
        &[
            ("'words two'", "a string of 9 characters"),
            ("'omba'", "a string of 4 characters"),
            (r"b'\x00\xff\n'", "a string of 3 bytes"),
            (r"'\u{7f}'", "a string of 1 character"),
            ("73914620581", "a number"),
        ],
    );
    with_secrets(&[], |secrets| {
        let both = observed(secrets, "'qq'", "'zz'");
        assert_eq!(
            both,
            "a string of 2 characters > another string of 2 characters"
        );
    });
}

#[test]
fn a_tracked_word_is_not_shown_as_a_password_or_a_part_of_one() {
    check_values(
        "PASSWORD=wombat\nDB_PASS=horse-staple",
        &[
            ("'wombat'", "a string of 6 characters"),
            ("'staple'", "a string of 6 characters"),
            ("'horse'", "'horse'"),
        ],
    );
}

#[test]
fn a_private_number_is_described_and_so_is_what_a_secret_one_could_give() {
    check_values(
        "ACCOUNT=048213",
        &[("48213.0", "a number"), ("48214", "48214")],
    );
    check_values("PIN=4821", &[("-9642", "a number"), ("42", "42")]);
}

#[test]
fn a_lifetime_or_a_size_is_no_secret_number() {
    for setting in [
        "ACCESS_TOKEN_EXPIRE_MINUTES=1440",
        "passwordMaxLength='128'",
    ] {
        check_values(setting, &[("86400", "86400")]);
    }
    check_values("ACCOUNT_PIN=1440", &[("86400", "a number")]);
}

#[test]
fn only_the_name_of_a_parameter_may_be_counted() {
    let tests = r#"
@pytest.mark.parametrize(
    ("user", "raw_value", "password"), rows("admin"))
def test_l(user, raw_value, password, admin): pass

@pytest.fixture(scope="module", params=[[1], [2]])
def shape(request): pass
"#;
    check(
        &[("test_l.py", tests), ("accounts.csv", "user123,x\n")],
        |secrets, id| secrets.test_id(id),
        &[
            "test_l.py::test_l[user0-raw_value117-shape1-None1]",
            "test_l.py::test_l[«admin-admin2024»]",
            "test_l.py::test_l[«admin1»]",
            "test_l.py::test_l[«Password123»]",
            "test_l.py::test_l[«password123»]",
            "test_l.py::test_l[«User12»]",
            "test_l.py::test_l[«user007»]",
            "test_l.py::test_l[«user2024»]",
            "test_l.py::test_l[«user123»]",
        ],
    );
}

#[test]
fn an_id_keeps_only_what_is_tracked() {
    check(
        &[(".env", "PHRASE=horse-staple\nMODE=TEST_LOGIN")],
        |secrets, id| secrets.test_id(id),
        &[
            "test_app.py::test_login[3-abc-None-case12-1000000]",
            r"test_app.py::test_login[caf\xe9-a\tb-two words]",
            "test_app.py::test_login[«abc-zq7!x»]",
            "test_app.py::test_login[«horse-staple»]",
            "test_app.Refused.test_login_0_«qwzzt»",
        ],
    );
}

#[test]
fn a_crash_keeps_tracked_words_and_those_of_python() {
    check(
        &[],
        |secrets, detail| secrets.crash(detail),
        &[
            "the tests were ended by signal 9",
            "TypeError: unsupported operand type(s) for +: 'int' and 'NoneType'",
            "ValueError: invalid literal for int() with base 10: '«qwzzt»'",
            "Refused: wrong login «swordfish»",
        ],
    );
}

#[test]
fn output_loses_the_values_of_every_kind_of_settings_and_their_parts() {
    check(
        &[
            (".gitignore", "conf.py\n"),
            (
                ".env",
                "export GREETING=open sesame\nURL=db://me:zq7xk@host",
            ),
            (
                "conf.py",
                "HOSTS = ['internal.example']\nPW: str = 'a b c d'",
            ),
            ("local_settings.py", "SECRET_KEY = 'vexing-quartz-jumble'"),
            ("data.json", r#"{"apiKey": "k3y!", "status": "survived"}"#),
            ("token.txt", "plugh\n"),
        ],
        |secrets, text| secrets.output(text),
        &[
            "E assert '«open sesame»' == '«internal.example»' or '«a b c d»'",
            "«zq7xk», «k3y!» and «PLUGH» survived",
            "assert '«vexing-qu»...«rtz-jumble»' == «a81Hk20dLq93»",
            "FAILED test_app.py::test_login[«qwzzt»] - std::collections::HashMap [E0308]",
        ],
    );
}

#[test]
fn a_message_loses_no_word_of_its_own() {
    check(
        &[(".env", "STAGE=baseline\nDB=db7.internal\nPY=3.12.1")],
        |secrets, text| secrets.message(text),
        &[
            "the baseline of `pytest --db «db7.internal»` fails; on 3.12.1, set test_command or NAME=VALUE",
            "test_app.py::test_login[abc «qwzzt»] is flaky, as is app.Refused.test_«qwzzt».",
        ],
    );
}
