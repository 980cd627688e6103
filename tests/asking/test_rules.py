"""Every rule of `explain` has a proof or a source, and those for the installed TensorFlow are run."""

import ast
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tfindex.asking.query.explain.advice.rules import FOLDER, rule_files, rules, rules_in
from tfindex.common.history.releases import TENSORFLOW, release_mask

PROOFS = Path(__file__).parents[2] / "scripts" / "proofs"
CHECKS_ITS_RESULT = re.compile(r"(?m)^(?!- ).*\b(same\(|assert)")
RULES = list(rules().values())
WRITTEN = [rule for rule in RULES if rule.wordings]


def test_no_two_rules_have_one_name():
    names = Counter(rule.name for file in rule_files() for rule in rules_in(file))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_computed_rules_are_those_that_the_code_gives():
    nodes = (node for file in FOLDER.glob("computed/*.py") for node in ast.walk(ast.parse(file.read_bytes())))
    calls = (
        node
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("ErrorAdvice", "_abort")
    )
    given = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    assert given == {rule.name for rule in RULES if not rule.wordings}


def test_each_rule_is_proven_or_cites_a_page():
    is_cited = {rule.name: bool(rule.example and (rule.source or "").startswith("https://")) for rule in RULES}
    assert [rule.name for rule in RULES if not rule.proofs and not is_cited[rule.name]] == []
    assert [rule.name for rule in RULES if rule.shows_cause and not rule.proofs] == []


def test_each_twin_checks_its_result():
    unchecked = [rule.name for rule in RULES for proof in rule.proofs if not CHECKS_ITS_RESULT.search(proof.program)]
    assert unchecked == []


def test_each_written_rule_names_a_cause_in_its_own_words():
    assert [rule.name for rule in WRITTEN if not rule.problem or "message says" in (rule.cure or "")] == []
    assert all(release_mask(TENSORFLOW, rule.releases) for rule in WRITTEN if rule.releases)


def test_rules_with_the_same_evidence_are_two_at_most_and_each_has_a_sign():
    alike = defaultdict(list)
    for rule in WRITTEN:
        for wording in rule.wordings:
            alike[wording.lower(), frozenset(rule.beside)].append(rule)
    groups = [group for group in alike.values() if len(group) > 1]
    assert [[rule.name for rule in group] for group in groups if len(group) > 2] == []
    assert [rule.name for group in groups for rule in group if not rule.sign] == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="The proofs run in copies of one process, which needs fork.")
def test_each_program_gets_its_rule_and_its_twin_the_right_result(wheel_build):
    command = [sys.executable, PROOFS, "--installed", "--jobs", "2", "--db", wheel_build[0]]
    proven = subprocess.run(command, capture_output=True, text=True, check=False)
    assert proven.returncode == 0, proven.stdout[-8000:] + proven.stderr[-2000:]
