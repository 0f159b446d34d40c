"""Generated projects: among very many files, and with ten times the mutants, tests or lines."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from contenders import FANG, Arena, Run
from measure import Cost, middle, run
from projects import Project
from tables import seconds, table, times

_FILES = 50_000
_IGNORED_FILES = 20_000
_IGNORED_FILE_BYTES = 25_000
_FILES_IN_A_FOLDER = 50
_FUNCTIONS_IN_A_MODULE = 50
# For what grows: the modules of the smaller project, whether tests assert, and fang's flags.
_RUNS: dict[str, tuple[int, bool, list[str]]] = {
    "Mutants": (2, True, []),
    "Survivors": (1, False, []),
    "Tests": (10, True, ["--sample=250"]),
}
_LINES = 5_000


def _python_functions(lines: int) -> str:
    return "".join(f"def f{n}(a, b):\n    return a + b * {n}\n" for n in range(lines // 2))


def _python_table(lines: int) -> str:
    return "TABLE = {\n" + "".join(f'    "key{n}": {n},\n' for n in range(lines)) + "}\n"


def _rust_functions(lines: int) -> str:
    return "".join(f"pub fn f{n}(a: u32) -> u32 {{\n    a + {n}\n}}\n" for n in range(lines // 3))


def _rust_table(lines: int) -> str:
    rows = "".join(f'    ("key{n}", {n}),\n' for n in range(lines))
    return f"pub static TABLE: &[(&str, u32)] = &[\n{rows}];\n"


# The file, its text for a number of lines, and whether a diff sets the scope.
_SHAPES: dict[str, tuple[str, Callable[[int], str], bool]] = {
    "Python functions": ("m.py", _python_functions, False),
    "Python table": ("m.py", _python_table, False),
    "Rust functions": ("src/lib.rs", _rust_functions, False),
    "Rust table": ("src/lib.rs", _rust_table, False),
    "A diff of every other line": ("m.py", _python_functions, True),
}


def compare(arenas: list[Arena], _: object, repeats: int) -> None:
    for lender in [it for it in arenas if it.project.spec.is_python][:1]:
        head = ["Repository", "First run", "Later runs", "Fang's own memory"]
        table("A diff of ten lines, with trivial tests", head, _among_files(lender, repeats))


def growth(arenas: list[Arena], _: object, repeats: int) -> None:
    for lender in [it for it in arenas if it.project.spec.is_python][:1]:
        sizes = [f"{_LINES:,} lines", f"{10 * _LINES:,} lines", "ratio"]
        head = ["File", *(f"{what}, {size}" for what in ("CPU", "Memory") for size in sizes)]
        rows = (_growth_of(lender, shape, repeats) for shape in _SHAPES)
        table("`fang list` on ten times the lines", head, rows)
        head = ["More", "Mutants", "Tests", "CPU", "Ratio", "Fang's own memory", "Ratio"]
        table("`fang run` on ten times as much", head, (_run(lender, it, repeats) for it in _RUNS))


def _growth_of(lender: Arena, shape: str, repeats: int) -> list[object]:
    small, large = (_list(lender, shape, lines, repeats) for lines in (_LINES, 10 * _LINES))
    cpu = [seconds(small.cpu), seconds(large.cpu), times(large.cpu / small.cpu)]
    memory = [f"{cost.peak_mb:.0f} MB" for cost in (small, large)]
    return [shape, *cpu, *memory, times(large.peak_mb / small.peak_mb)]


def _list(lender: Arena, shape: str, lines: int, repeats: int) -> Cost:
    (name, generate, is_diff), project = _SHAPES[shape], _empty_project(lender)
    file, text = project.folder / name, generate(lines)
    file.parent.mkdir(exist_ok=True)
    if file.suffix == ".rs":
        manifest = '[package]\nname = "generated"\nedition = "2021"\n[workspace]\n'
        (project.folder / "Cargo.toml").write_text(manifest)
    else:
        (project.folder / "tests/test_m.py").write_text("def test():\n    import m\n")
    if is_diff:
        file.write_text(text.replace("+", "-"))
        project.git("init", "-q", "-b", "main")
        project.git("add", "-A")
        project.git("commit", "-qm", "all")
    file.write_text(text)
    command = [str(lender.fang), "list", *(["--diff", "HEAD"] if is_diff else ["--all"])]
    costs = (run(command, project.folder, project.variables) for _ in range(repeats))
    return middle(costs, lambda it: it.cpu)


def _among_files(lender: Arena, repeats: int) -> Iterator[list[object]]:
    for name, has_bulk in (("Four files", False), (f"{_FILES:,} files, and 500 MB ignored", True)):
        arena = _generate(lender, 1, True)
        project, module = arena.project, arena.project.folder / "m0.py"
        if has_bulk:
            _fill(project.folder / "data", _FILES, 400)
            _fill(project.folder / "build", _IGNORED_FILES, _IGNORED_FILE_BYTES)
        project.git("init", "-q", "-b", "main")
        project.git("add", "-A")
        project.git("-c", "gc.auto=0", "commit", "-qm", "all")
        os.sync()
        # Files that were written a moment ago are always read again.
        time.sleep(3)
        runs = []
        for _ in range(repeats + 1):
            module.write_text(module.read_text().replace("\n    return", " \n    return  ", 5))
            runs.append(arena.run(FANG, 2, ["--diff", "HEAD"]).cost)
        later = sorted(runs[1:], key=lambda it: it.wall)[repeats // 2]
        yield [name, seconds(runs[0].wall), seconds(later.wall), f"{later.own_peak_mb:.0f} MB"]


def _run(lender: Arena, growing: str, repeats: int) -> list[object]:
    fewest, asserts, flags = _RUNS[growing]

    def median(modules: int) -> Run:
        def measure() -> Run:
            return _generate(lender, modules, asserts).run(FANG, 2, ["--all", *flags])

        return lender.median(FANG, f"{growing} in {modules} modules", repeats, measure)

    small, large = median(fewest), median(10 * fewest)
    sizes = [f"{large.executed:,}", f"{20 * fewest * _FUNCTIONS_IN_A_MODULE:,}"]
    cpu = [seconds(large.cost.cpu), times(large.cost.cpu / small.cost.cpu)]
    memory = large.cost.own_peak_mb
    return [growing, *sizes, *cpu, f"{memory:.0f} MB", times(memory / small.cost.own_peak_mb)]


class _Generated(Project):
    """Runs in the environment of a real project."""

    @property
    def folder(self) -> Path:
        return self.work / "projects/generated"


def _empty_project(lender: Arena) -> Project:
    project = _Generated(lender.project.spec, lender.project.work)
    project.forget(builds=True)
    shutil.rmtree(project.folder, ignore_errors=True)
    (project.folder / "tests").mkdir(parents=True)
    return project


def _generate(lender: Arena, modules: int, asserts: bool) -> Arena:
    project = _empty_project(lender)
    (project.folder / "pytest.ini").write_text("[pytest]\ntestpaths = tests\n")
    (project.folder / ".gitignore").write_text("/build\n")
    for module in range(modules):
        source, tests = "", f"import m{module}\n"
        for number in range(_FUNCTIONS_IN_A_MODULE):
            source += f"def f{number}(a, b):\n    return a + b * 3 - b\n"
            for a in (1, 2):
                tests += f"def test_{number}_{a}():\n"
                tests += f"    {'assert ' * asserts}m{module}.f{number}({a}, 5) == {a + 10}\n"
        (project.folder / f"m{module}.py").write_text(source)
        (project.folder / f"tests/test_m{module}.py").write_text(tests)
    return replace(lender, project=project)


def _fill(folder: Path, files: int, size: int) -> None:
    for number in range(files):
        file = folder / str(number // _FILES_IN_A_FOLDER) / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(number).ljust(size))
