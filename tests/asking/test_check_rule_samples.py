"""Each rule of `check` has a sample in rules/, and finds there the places and kinds that the sample lists."""

import re
from pathlib import Path

import pytest

from tfindex.asking.check.installed import Installed
from tfindex.asking.check.rules.catalog import RULES


@pytest.mark.parametrize("rule", [rule.name for rule in RULES])
def test_a_rule_reports_the_places_of_its_sample(wheel, monkeypatch, rule):
    monkeypatch.setattr(Installed, "has", lambda _, package: package != "tensorflow_text")
    text, _, listed = (Path(__file__).parent / "rules" / f"{rule}.txt").read_text("utf-8").partition("-----\n")
    found = [f"{one.line}:{one.column}: {one.kind}" for one in wheel.check(text=text).findings if one.rule == rule]
    assert found == re.findall(r"(?m)^\d+:\d+: \w+", listed)
