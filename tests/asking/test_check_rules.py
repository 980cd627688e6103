"""Each rule of `check` has a fixture in rules/: some code, a line of dashes, and what the rule says of it.

TFINDEX_TEST_REWRITE=1 writes the second parts anew. Read their diff.
"""

import json
import os
import re
from pathlib import Path

import pytest
from samples import write_files

from tfindex.asking.check.rules import catalog

FIXTURES = Path(__file__).with_name("rules")
DASHES = "-----\n"
INSTALLED = re.compile(r"\b(2\.[2-9]\d|3\.\d+)(\.\d+|\.\*)?\b")
OLD = "import tensorflow as tf\ntf.log(1.0){}\ntf.reduce_sum(x, keep_dims=True)\n"


def test_each_rule_has_a_fixture():
    assert {file.stem for file in FIXTURES.iterdir()} == {rule.name for rule in catalog.RULES}


@pytest.mark.parametrize("rule", [rule.name for rule in catalog.RULES])
def test_what_a_rule_says(wheel, rule):
    file = FIXTURES / f"{rule}.txt"
    text, _, wanted = file.read_text(encoding="utf-8").partition(DASHES)
    own = [one for one in wheel.check(text=text).findings if one.rule == rule]
    said = "".join(f"{one.line}:{one.column}: {one.kind}: {INSTALLED.sub('N', one.for_the_port)}\n" for one in own)
    if os.environ.get("TFINDEX_TEST_REWRITE"):
        file.write_text(text + DASHES + said, encoding="utf-8")
        wanted = said
    assert said == wanted != ""
    assert [one for one in wheel.check(text=text, ignore=[rule]).findings if one.rule == rule] == []


@pytest.mark.parametrize(
    ("comment", "left"),
    [
        ("  # tfindex: ignore[missing-name]", ["unknown-argument"]),
        ("  # old; # tfindex: ignore[size-value, missing-name]", ["unknown-argument"]),
        ("  # tfindex: ignore", ["unknown-argument"]),
        ("  # tfindex: ignore[unknown-argument]", ["missing-name", "unknown-argument"]),
        (", '# tfindex: ignore'", ["missing-name", "unknown-argument"]),
    ],
)
def test_a_comment_silences_a_rule_on_its_own_line(wheel, comment, left):
    assert [one.rule for one in wheel.check(text=OLD.format(comment)).findings] == left


def test_an_ignored_rule_makes_no_edit_and_no_status(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": OLD.format("")})
    assert run("check", tmp_path, "--ignore", "missing-name", "--ignore", "unknown-argument").returncode == 0
    assert run("check", tmp_path, "--ignore", "missing-name", "--fix").returncode == 0
    assert (tmp_path / "a.py").read_text() == OLD.format("").replace("keep_dims", "keepdims")


def test_an_ignored_fault_still_dates_the_code(wheel):
    text = "import tensorflow as tf\ntf.Session()\ntf.nn.dropout(x, 0.9)"
    answer = wheel.check(text=text, ignore=["missing-name"])
    assert ([one.rule for one in answer.findings], answer.ignored) == (["moved-argument"], 1)


def test_a_misspelt_rule_is_told(wheel, run, tmp_path):
    write_files(tmp_path, {"a.py": OLD.format("  # tfindex: ignore[missing]")})
    ended = run("check", tmp_path, "--ignore", "mising-name")
    assert (ended.returncode, "Did you mean missing-name?" in ended.stderr) == (2, True)
    assert "no rule missing." in json.loads(run("check", tmp_path, "--json").stdout)["warnings"][0]
