"""The action's verdict, reports and outputs."""

from __future__ import annotations

import shlex

import pytest
from origin import TESTS, Origin, git
from runner import GitHub, write_program

REPORTS = ("fang-report.html", "fang-badge.svg", "fang-comment.md")


def test_a_failed_gate_exits_1_after_publishing_everything(github: GitHub) -> None:
    job = github.action(min_score=80, json="fang.json", comment=True)
    report = job.report()
    undetected = [it for it in report["mutants"] if it["status"] in ("survived", "unreached")]
    assert (job.code, job.mutated()) == (1, {"fees.py"})
    assert 0 < report["score"] == float(job.outputs.pop("score")) < 80
    assert job.outputs == {
        "exit-code": "1",
        "grade": report["grade"],
        "survivors": str(len(undetected)),
        "lost-kills": "0",
    }
    assert all((job.workspace / name).stat().st_size for name in REPORTS)
    assert (job.workspace / "fang-comment.md").read_text() in job.summary
    assert any(it.startswith("::warning ") and "file=fees.py" in it for it in job.annotations)
    assert "fees.py" in github.server.comments[0]["body"]
    assert git(job.workspace, "rev-parse", "--is-shallow-repository") == "true"

    again = github.action(min_score=1, json="fang.json")
    assert (again.code, again.outputs["exit-code"]) == (0, "0")
    assert all(mutant["cached"] for mutant in again.report()["mutants"])


def test_a_change_with_nothing_to_mutate_passes_without_a_score(github: GitHub) -> None:
    job = github.action(min_score=80, paths="old.py")
    counts = {"survivors": "0", "lost-kills": "0"}
    assert job.outputs == {"exit-code": "0", "score": "", "grade": "", **counts}
    assert job.code == 0 and job.summary


def test_a_pull_request_that_weakens_a_test_fails(github: GitHub) -> None:
    origin = github.origin
    origin.git("switch", "main")
    origin.git("merge", "--no-edit", "feature")
    origin.git("branch", "--force", "feature")
    origin.push({"test_fees.py": TESTS.replace("self.assertEqual", "print")})
    job = github.action(min_score=80)
    assert (job.code, job.outputs["score"]) == (1, "")
    assert int(job.outputs["lost-kills"]) > 0
    assert any(it.startswith("::error file=fees.py") for it in job.annotations)
    assert "test_large_orders_ship_free" in job.summary


def test_a_red_suite_exits_2_and_its_output_commands_nothing(github: GitHub) -> None:
    red = "        self.fail('\\n::error::forged\\n##[error]forged\\n```')\n"
    github.origin.push({"test_fees.py": TESTS + red, "fang-comment.md": "stale"})
    job = github.action(min_score=80, comment=True)
    counts = {"survivors": "", "lost-kills": ""}
    assert job.outputs == {"exit-code": "2", "score": "", "grade": "", **counts}
    assert job.code == 2 and "::error::forged" in job.log
    [annotation] = job.annotations
    assert annotation.startswith("::error title=fang could not measure::")
    assert "test_large_orders_ship_free" in job.summary and "````" in job.summary
    assert "stale" not in job.summary
    [comment] = github.server.comments
    assert "could not measure" in comment["body"] and "forged" not in comment["body"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"path": "missing"}, "not a folder"),
        ({"args": "--exclude 'open"}, "Cannot read `args`"),
        ({"args": "--json-out"}, "has no value"),
        ({"comment": "yes"}, "true or false"),
        ({"min_score": "$(touch ran)"}, "$(touch ran)"),
        ({"diff": "--upload-pack=touch ran"}, "--upload-pack=touch ran"),
        ({"diff": '"; touch ran; "$(touch ran)'}, "$(touch ran)"),
        ({"merge": "*.json"}, "matches no file"),
        ({"merge": "*.json", "sample": 3}, "no effect"),
    ],
)
def test_a_bad_input_exits_2_with_its_cause(
    github: GitHub, inputs: dict[str, object], cause: str
) -> None:
    job = github.action(**inputs)
    assert (job.code, job.outputs["exit-code"]) == (2, "2")
    assert cause in job.summary and not list(github.root.rglob("ran"))


def test_quotes_and_substitutions_in_inputs_stay_text(github: GitHub) -> None:
    odd = """it's "a" $(touch ran) `touch ran` [x]"""
    github.origin = Origin(github.root / "odd", folder=odd)
    github.origin.push({f"{odd}.py": "def half(n):\n    return n / 2\n"})
    job = github.action(
        path=odd,
        paths=f"fees.py\n{odd}.py\n",
        test_command=f"python3 -m unittest -k large -k {shlex.quote(odd)}",
        args=f"--exclude '$(touch ran)' --json-out {shlex.quote(odd + '.json')}",
        report=f"{odd}.html",
        badge=f"{odd}.svg",
        markdown=f"{odd}.md",
        sample=100,
        budget="5m",
        jobs=1,
    )
    assert job.code == 0 and not list(github.root.rglob("ran"))
    assert all((job.workspace / f"{odd}.{kind}").is_file() for kind in ("html", "svg", "md"))
    report = job.report(f"{odd}.json")
    assert {mutant["path"] for mutant in report["mutants"]} == {"fees.py", f"{odd}.py"}
    assert "$(touch ran)" in report["packages"][0]["test_command"]
    assert any(f"file={odd}/fees.py" in it for it in job.annotations)
    assert len(github.caches) == 1


def test_the_tests_reach_neither_the_token_nor_the_summary(github: GitHub) -> None:
    nosy = (
        "        import os\n"
        "        self.assertNotIn('token-of', str(os.environ))\n"
        "        with open(os.environ['GITHUB_STEP_SUMMARY'], 'a') as summary:\n"
        "            summary.write('from a test')\n"
    )
    github.origin.push({"test_fees.py": TESTS + nosy})
    job = github.action(sample=1, comment=True, tests="test_fees.py")
    assert job.code == 0 and "from a test" not in job.summary


def test_an_interrupt_reaches_fang_and_is_no_verdict(github: GitHub) -> None:
    """This stand-in signals the step's process, as a cancelled job does."""
    write_program(
        github.programs / "fang",
        'if [ "$2" = --help ]; then echo --base-config; exit; fi\n'
        "trap 'echo stopped in order; exit 130' INT\n"
        "for _ in $(seq 100); do sleep 0.3; kill -INT $PPID; done",
    )
    job = github.action()
    assert job.code == 2 and "stopped in order" in job.log and "interrupted" in job.summary
