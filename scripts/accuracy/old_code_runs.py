"""Whether the routes of `check` get old scripts running, judged by running them. Needs a system that can fork.

CASES is a folder that holds `projects/NAME` and `candidates.json`, a list of `project`, `script` and `old` (names of
environments, to be tried in order). `baseline` keeps the candidates that run in one of those, with all that does not
depend on tfindex, in `runs.json`; it goes on where it was stopped. `measure` then runs the routes.

The scripts are other people's, and run with your rights: the stubs are no sandbox.
"""

import argparse
import hashlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

TRUTH = Path(__file__).parents[1] / "truth"
OTHER_PACKAGES = ("matplotlib", "pandas", "scikit-learn", "pillow", "requests")
IMPORTED_ONCE = ("tensorflow", "tensorflow.contrib", "keras", "matplotlib.pyplot")
VARIABLES = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8",
    "LC_ALL": "C.UTF-8",
    "TF_CPP_MIN_LOG_LEVEL": "2",
}
NOT_A_RESULT = re.compile(
    r"""
    \b\d+\.\d+\.\d+\S*                # A version.
    | 0x[0-9a-f]+ | \bid=\d+          # An identity.
    | (Variable|Tensor)[ (]['"].*     # A node of a graph.
    | Successfully\ downloaded.*      # The old reader of MNIST.
    """,
    re.VERBOSE,
)
NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan\b|inf\b)")


@dataclass
class Outcome:
    error: str | None  # None if it ran.
    seconds: float = 0.0
    numbers: list[str] = field(default_factory=list)


@dataclass
class Case:
    project: str
    script: str
    old: str
    seconds: float
    numbers: list[str] | None  # What it prints, if that is the same on every run.
    unchanged: str | None = None  # The error on the installed TensorFlow.
    upgraded: str | None = None  # The error after `tf_upgrade_v2`.
    compared: bool = False  # Whether those two have been run.

    @property
    def name(self) -> str:
        return f"{self.project}/{self.script}"


class Runner:
    """An interpreter that runs one script after the other, each in a fresh copy of its project."""

    def __init__(self, python: Path, variables: dict[str, str] | None = None, imports: Sequence[str] = ()) -> None:
        self.process = subprocess.Popen(
            [python, TRUTH / "old_code_start.py", *imports],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"]} | VARIABLES | (variables or {}),
            text=True,
        )

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.communicate()

    def run(self, project: Path, script: str, seconds: int, other_seed: bool = False) -> Outcome:
        with TemporaryDirectory() as name:
            folder = Path(name)
            path = prepared(project, script, folder / "project")
            job = {"script": str(path), "folder": name, "seconds": seconds, "other_seed": other_seed}
            started = time.monotonic()
            print(json.dumps(job), file=self.process.stdin, flush=True)
            status = self.process.stdout.readline().strip()
            if not status:
                return Outcome("the interpreter did not start")
            taken = round(time.monotonic() - started, 1)
            if int(status) == -signal.SIGALRM:
                return Outcome("out of time", taken)
            if (folder / "error").exists():
                return Outcome(" ".join((folder / "error").read_text(encoding="utf-8").split())[:400], taken)
            if int(status):
                return Outcome(f"exit status {status}", taken)
            printed = (folder / "stdout").read_text(encoding="utf-8", errors="replace")
            return Outcome(None, taken, NUMBER.findall(NOT_A_RESULT.sub("", printed)))


def prepared(project: Path, script: str, copy: Path) -> Path:
    """The script in a copy of its project, as plain Python whose temporary files stay in that copy."""
    shutil.copytree(project, copy, ignore=shutil.ignore_patterns("*-ubyte*", "*.ipynb"))
    text = (project / script).read_bytes()
    path = copy / script
    if path.suffix == ".ipynb":
        text, path = notebook_code(json.loads(text)).encode(), path.with_name("notebook_cells.py")
    path.write_bytes(re.sub(rb"(['\"])/tmp/", rb"\1./", text))
    return path


def notebook_code(notebook: dict[str, Any]) -> str:
    cells = ["".join(cell["source"]) for cell in notebook.get("cells", []) if cell["cell_type"] == "code"]
    code = re.sub(r"(?m)^([ \t]*)(%%?[a-z]|![^=]).*$", r"\1pass", "\n".join(cells))
    future = re.compile(r"(?m)^from __future__ import .*$")  # Any cell may hold one; a script only at its top.
    return future.sub("", code) + "\n"


def same_numbers(old: list[str], new: list[str]) -> bool:
    pairs = zip(old, new, strict=False)
    close = (one == other or math.isclose(float(one), float(other), rel_tol=1e-3, abs_tol=1e-4) for one, other in pairs)
    return len(old) == len(new) and all(close)


def read(path: Path, default: Any) -> Any:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else default


def write(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def find_old_runs(arguments: argparse.Namespace, cases: list[Case]) -> Iterator[None]:
    failed_path = arguments.cases / "failed.json"
    failed = read(failed_path, {})
    candidates = read(arguments.cases / "candidates.json", [])
    for old in dict.fromkeys(name for candidate in candidates for name in candidate["old"]):
        done = {case.name for case in cases}
        names = [(one["project"], one["script"]) for one in candidates if old in one["old"]]
        names = [one for one in names if "/".join(one) not in done and old not in failed.get("/".join(one), {})]
        if not names:
            continue
        with Runner(arguments.old_environments / old / "bin" / "python", imports=IMPORTED_ONCE) as runner:
            for project, script in names:
                job = (arguments.cases / "projects" / project, script, arguments.seconds)
                first = runner.run(*job)
                print(f"{old}  {project}/{script}  {first.seconds} s  {first.error or 'runs'}", flush=True)
                if first.error:
                    failed.setdefault(f"{project}/{script}", {})[old] = first.error
                    write(failed_path, failed)
                    continue
                repeats = (runner.run(*job, other_seed=other_seed) for other_seed in (True, False))
                steady = first.numbers and all(same_numbers(first.numbers, again.numbers) for again in repeats)
                cases.append(Case(project, script, old, first.seconds, first.numbers if steady else None))
                yield


def compare_with_installed(arguments: argparse.Namespace, cases: list[Case]) -> Iterator[None]:
    waiting = [case for case in cases if not case.compared]
    if not waiting:
        return
    with TemporaryDirectory() as scratch, Runner(arguments.installed, imports=IMPORTED_ONCE) as runner:
        for project in {case.project for case in waiting}:
            shutil.copytree(arguments.cases / "projects" / project, Path(scratch, project))
        files = {*Path(scratch).rglob("*.py"), *(Path(scratch, case.name) for case in waiting)}
        command = [arguments.installed, TRUTH / "old_code_upgrade.py"]
        subprocess.run(command, input="\n".join(map(str, files)), text=True, capture_output=True, check=True)
        for case in waiting:
            original, upgraded = arguments.cases / "projects" / case.project, Path(scratch, case.project)
            case.unchanged = runner.run(original, case.script, arguments.seconds * 3).error
            case.upgraded = runner.run(upgraded, case.script, arguments.seconds * 3).error
            case.compared = True
            print(f"{case.name}  unchanged: {case.unchanged}  upgraded: {case.upgraded}"[:300], flush=True)
            yield


def baseline(arguments: argparse.Namespace, cases: list[Case]) -> None:
    steps = [find_old_runs] if arguments.only == "old" else [find_old_runs, compare_with_installed]
    for step in steps:
        for _ in step(arguments, cases):
            write(arguments.cases / "runs.json", [asdict(case) for case in cases])


def check(arguments: argparse.Namespace, path: Path, *options: str) -> dict[str, Any]:
    run = subprocess.run([*shlex.split(arguments.tfindex), "check", path, *options, "--json"], capture_output=True)
    try:
        return json.loads(run.stdout)
    except ValueError:
        print(f"check gave no answer for {path}: {run.stderr.decode(errors='replace')[-300:]}", file=sys.stderr)
        return {}


def interpreter(arguments: argparse.Namespace, versions: list[str]) -> Path | None:
    for version in reversed(versions):
        for path in arguments.pythons.glob(f"{version}.*/bin/python"):
            return path
    return None


def environment(arguments: argparse.Namespace, base: Path, requirements: list[str], on_top: bool = False) -> Path:
    """The Python of a cached environment, which sees the packages of `base` if `on_top`. OSError if pip fails."""
    key = hashlib.sha256(json.dumps([str(base), sorted(requirements), on_top]).encode()).hexdigest()[:12]
    folder = arguments.work / key
    python = folder / "bin" / "python"
    if (folder / "requirements.json").exists():
        return python
    if (folder / "error").exists():
        raise OSError(f"{folder}: {(folder / 'error').read_text(encoding='utf-8')}")
    print(f"making {folder}: {base} {' '.join(requirements)}", file=sys.stderr, flush=True)
    subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    version = tuple(int(part) for part in packages.parent.name.removeprefix("python").split("."))
    if on_top:
        (packages / "installed.pth").write_text(str(next(base.parents[1].glob("lib/python*/site-packages"))))
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary"]
    if arguments.uv and version >= (3, 8) and not on_top:
        install = [arguments.uv, "pip", "install", "--quiet", "--python", python]
    elif version < (3, 7):
        subprocess.run([*install, "pip==21.3.1"], capture_output=True)
    run = subprocess.run([*install, *requirements], capture_output=True, text=True)
    if run.returncode:
        (folder / "error").write_text(run.stderr[-400:], encoding="utf-8")
        raise OSError(f"{folder}: {run.stderr[-400:]}")
    write(folder / "requirements.json", requirements)
    return python


def run_release_route(arguments: argparse.Namespace, case: Case, answer: dict[str, Any]) -> Outcome:
    route = next((route for route in answer.get("routes", []) if route["kind"] == "release"), None)
    if route is None:
        return Outcome("no release route")
    base = interpreter(arguments, route["python"])
    if base is None:
        return Outcome(f"no Python among {route['python']}")
    try:
        python = environment(arguments, base, [*route["requirements"], *OTHER_PACKAGES])
    except OSError as error:
        return Outcome(f"not installed: {error}")
    with Runner(python, route["environment"]) as runner:
        outcome = runner.run(arguments.cases / "projects" / case.project, case.script, arguments.seconds * 4)
    return Outcome(outcome.error and f"[{' '.join(route['requirements'])}] {outcome.error}")


def run_fixed(arguments: argparse.Namespace, cases: list[Case]) -> Iterator[tuple[Case, Outcome]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.name if arguments.fix_each else case.project, []).append(case)
    for group in groups.values():
        with TemporaryDirectory() as scratch:
            copy = Path(scratch, group[0].project)
            shutil.copytree(arguments.cases / "projects" / group[0].project, copy)
            fixed = check(arguments, copy / group[0].script if arguments.fix_each else copy, "--fix").get("fixed") or {}
            python = arguments.installed
            try:
                if fixed.get("to_install"):
                    python = environment(arguments, python, fixed["to_install"], on_top=True)
            except OSError as error:
                yield from ((case, Outcome(f"not installed: {error}")) for case in group)
                continue
            with Runner(python) as runner:  # The fixed code may act before its imports.
                for case in group:
                    outcome = runner.run(copy, case.script, arguments.seconds * 4)
                    if outcome.error and (reason := fixed.get("left_alone", {}).get(str(copy / case.script))):
                        outcome.error = f"left alone: {reason}"
                    yield case, outcome


def report(arguments: argparse.Namespace, title: str, errors: dict[str, str | None]) -> None:
    misses = {name: error for name, error in errors.items() if error}
    hits = len(errors) - len(misses)
    print(f"{title:<72} {hits / max(len(errors), 1):.0%} ({hits} of {len(errors)})", flush=True)
    for name, error in list(misses.items())[: arguments.misses]:
        print(f"    {name}: {error}", flush=True)


def measure(arguments: argparse.Namespace, cases: list[Case]) -> None:
    cases = [case for case in cases if re.search(arguments.match, case.name)]
    if arguments.only != "fix":
        cases = [case for case in cases if case.compared]
        report(arguments, "run unchanged on the installed TensorFlow", {case.name: case.unchanged for case in cases})
        report(arguments, "run after tf_upgrade_v2", {case.name: case.upgraded for case in cases})
        answers = {case.name: check(arguments, arguments.cases / "projects" / case.name) for case in cases}
        unwarned = {case.name: None if answers[case.name].get("will_fail") else case.unchanged for case in cases}
        report(arguments, "do not fail here unless `check` says so", unwarned)
    if arguments.only in (None, "release"):
        errors = {case.name: run_release_route(arguments, case, answers[case.name]).error for case in cases}
        report(arguments, "run in an environment made from the first release route", errors)
    if arguments.only in (None, "fix"):
        outcomes = list(run_fixed(arguments, cases))
        report(arguments, "run after --fix and its install line", {case.name: new.error for case, new in outcomes})
        differences = {
            case.name: None if same_numbers(case.numbers, new.numbers) else f"{case.numbers[:20]}, {new.numbers[:20]}"
            for case, new in outcomes
            if case.numbers and not new.error
        }
        report(arguments, "of those that are deterministic, print the same numbers", differences)


def absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("baseline", "measure"))
    parser.add_argument("cases", type=absolute, metavar="CASES")
    parser.add_argument("--installed", type=absolute, required=True, help="the Python of the installed TensorFlow")
    parser.add_argument("--old-environments", type=absolute, help="baseline: the folder that holds them")
    parser.add_argument("--seconds", type=int, default=25, help="the limit for an old run; others get a few times that")
    parser.add_argument("--only", choices=("old", "warnings", "release", "fix"), help="just one part of the command")
    parser.add_argument("--tfindex", default="tfindex", help="the command under measurement")
    parser.add_argument("--work", type=absolute, default="old-code-environments", help="keeps the routes' environments")
    parser.add_argument("--pythons", type=absolute, default="~/.pyenv/versions", help="holds VERSION/bin/python")
    parser.add_argument("--uv", help="a uv to install with, where the Python is new enough for it")
    parser.add_argument("--fix-each", action="store_true", help="fix each script alone instead of its whole project")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the scripts whose names match")
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="list up to N misses of each figure")
    arguments = parser.parse_args()
    cases = [Case(**case) for case in read(arguments.cases / "runs.json", [])]
    command = baseline if arguments.command == "baseline" else measure
    command(arguments, cases)


if __name__ == "__main__":
    main()
