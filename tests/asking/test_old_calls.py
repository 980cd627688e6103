"""Every edit that `check` offers gives the value that the old call gave on its own release."""

import json
import os
import runpy
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import tfindex
from tfindex.asking.check.fix.rewrites import REWRITES
from tfindex.common.porting.facts import all_facts

RUNNER = Path(__file__).parents[2] / "scripts/truth/old_calls.py"
KERAS = {"0.12": "1.2", "1.15": "2.2"}
OLD_VALUES = json.loads(Path(__file__).with_name("old_values.json").read_text())


def with_quick_fixes(program, findings):
    """None unless each has a fix. An editor applies them one by one."""
    lines = program.split("\n")
    for one in reversed(findings):
        if one.fix is None:
            return None
        line, start = lines[one.line - 1], one.column - 1
        lines[one.line - 1] = line[:start] + one.fix + line[start + len(one.written) :]
    return "\n".join(lines)


@pytest.fixture(scope="module")
def edits(wheel_build):
    """Each old program with each of its edited forms, where nothing is left to do by hand."""
    found = []
    with tfindex.open_index(wheel_build[0]) as index:
        for release, program in runpy.run_path(RUNNER)["cases"]():
            source = f"{release},keras-{KERAS[release]}" if release in KERAS else release
            # No case has the kind of input on which these two have changed, but `check` cannot know that.
            ignored = ["changed-formula"] if "K.switch" in program or "K.batch_dot" in program else []
            plain, dated = (index.check(text=program, diff=True, source=one, ignore=ignored) for one in (None, source))
            if failing := [one for one in plain.findings if one.kind != "deprecated"]:
                whole = (one.fixed for one in (plain, dated) if not one.fixed.remaining)
                texts = {with_quick_fixes(program, failing), *(file.text for fixed in whole for file in fixed.files)}
                found += [(program, new) for new in texts if new]
    return found


def is_close(old, new):
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(is_close, old, new))
    return new == (pytest.approx(old, rel=1e-3, abs=1e-5) if isinstance(old, float) else old)


def test_every_case_has_an_old_value():
    assert list(OLD_VALUES) == [program for _, program in runpy.run_path(RUNNER)["cases"]()]
    assert {program: value for program, value in OLD_VALUES.items() if isinstance(value, dict | None)} == {}


@pytest.mark.slow
def test_an_edit_keeps_the_result(edits, tmp_path):
    by_process = defaultdict(list)
    for old, new in edits:
        by_process["disable_v2_behavior" in new, "TF_USE_LEGACY_KERAS" in new].append((old, new))
    wrong = []
    for pairs in by_process.values():
        command = [sys.executable, RUNNER, "run", tmp_path / "values.json"]
        programs = json.dumps([new for _, new in pairs])
        subprocess.run(command, input=programs, text=True, check=True, env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"})
        values = json.loads((tmp_path / "values.json").read_text())
        wrong += [
            f"{new} gives {str(value)[:300]}, not {str(OLD_VALUES[old])[:200]}"
            for (old, new), value in zip(pairs, values, strict=True)
            if not is_close(OLD_VALUES[old], value)
        ]
    assert not wrong, "\n\n".join(wrong)
    assert len({old for old, _ in edits}) >= 250


@pytest.mark.slow
def test_every_fact_that_gives_a_fix_has_a_case(edits):
    edited = "\n".join(old for old, _ in edits)
    spellings = {
        fact.argument + "=" if fact.argument else fact.old.rpartition(".")[2] for fact in all_facts() if fact.keeps
    }
    assert " ".join(sorted(spelling for spelling in spellings | set(REWRITES) if spelling not in edited)) == ""
