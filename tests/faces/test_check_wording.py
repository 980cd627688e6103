"""What the answers to `check`, `history`, `diff` and `run --plan` say."""

from dataclasses import replace

from made_up_answers import finding, made, shown

from tfindex.asking.check.answers import Declared, Edited, Findings, Fixed, Limit, Route
from tfindex.asking.check.plan.answers import Plan, Reason
from tfindex.asking.history.answers import Event, Timeline
from tfindex.asking.query.commands.diff import Change, Diff
from tfindex.faces import edits
from tfindex.faces.render import checking, history, plans, reports

CHECKED = Findings(files=1, uses=1, version="9.1.0")
NEW_FILE = Edited("new.py", "--- a\n+++ b\n@@\n+one\n+two\n", is_new=True)


def test_the_verdict_counts_each_kind_of_finding():
    def verdict(**given):
        return checking.verdict_of(replace(CHECKED, **given))

    found = [finding()] * 3 + [finding(path="b.py")] + [finding(kind="changed", path="c.py")] * 3
    assert verdict(
        findings=[*found, finding(kind="deprecated")], files=5, will_differ=True, ignored=6, problems={"a": ""}
    ) == (
        "4 places in 2 of 5 files will fail with TensorFlow 9.1.0. 3 places may give a different result. "
        "1 deprecated. 6 findings ignored. 1 file could be checked only in part."
    )
    limit = Limit("a.py", None, 3, "tf.x", "tensorflow", [])
    assert verdict(findings=found[:1], era="keras_2", limits=[limit]) == (
        "This is Keras 2 code. 1 place in this file will fail with TensorFlow 9.1.0."
    )
    assert verdict(findings=found[4:], will_differ=True, era="keras_2") == (
        "In 1 file, 3 places may give a different result on TensorFlow 9.1.0."
    )
    assert "found no name or argument that will fail" in verdict(uses=0, skipped=1)
    assert "nothing was checked" in verdict(uses=0)
    assert verdict(version=None).startswith("There is no index")
    assert verdict(files=0).startswith("No script")


def test_findings_are_listed_as_linters_do_and_only_a_terminal_shortens_them():
    def listed(findings, *everything, **how):
        return shown(checking.show_findings, replace(CHECKED, findings=findings), *everything, **how)[1:]

    assert listed([finding(2, cell=3), finding(4), finding(0, path="m.h5")]) == [
        "a.py:cell 3:2:5: missing: Port tf.x. [r]",
        "also at 4:5",
        "m.h5: missing: Port tf.x. [r]",
    ]
    assert [listed([finding()] * n)[1].removeprefix("also at " + "1:5, " * 11) for n in (13, 14)] == [
        "1:5",
        "1:5 and 1 more",
    ]
    many = [finding(name=f"n{n}") for n in range(41)] + [finding(name="n40")]
    assert listed(many, terminal=True)[40:] == ["and 2 more: --all"]
    assert listed(many)[-1] == listed(many, True, terminal=True)[-1] == "also at 1:5"


def test_a_route_says_what_it_does_and_what_it_leaves():
    def said(kind, **given):
        return checking.route_in_words(made(Route, kind=kind, **given), replace(CHECKED, findings=[finding()]))

    assert said("release", release="1.15", keras="2.2", python=["3.7"], by_hand=2) == (
        "Use TensorFlow 1.15 with Keras 2.2. It is the best match, but 2 places would still fail."
    )
    assert "unchanged. It has no pip package" in said("release")
    assert said("compat", changes=["v1_names", "graph_mode"], release="2.0") == (
        "Stay on 9.1.0: import tensorflow.compat.v1 as tf; call tf.disable_v2_behavior()."
    )
    assert said("port", mechanical=3, by_hand=1, flags="--fix").endswith(
        "3 simple replacements, and 1 change to write yourself."
    )
    assert said("port", flags="--fix").endswith("Add --fix to make all of these changes.")
    remaining = [finding(name=name) for name in "aabcdef"] + [finding(kind="changed", name=name) for name in "vwxyz"]
    assert list(checking.remaining_in_words(made(Route, remaining=remaining))) == [
        "With this option, you must still fix: a, b, c, d, e and 1 more.",
        "With this option, the results still change because of v, w, x, y, z.",
    ]


def test_edits_say_whether_they_were_made_and_what_is_left():
    def said(fixed, **given):
        return shown(checking.show_findings, replace(CHECKED, fixed=fixed, **given))

    pins = [Declared("old.txt", "tensorflow", "tf==1", ["1.15"]), Declared("new.txt", "tensorflow", "tf", ["9.1"])]
    assert said(
        Fixed("compat", True, [Edited("a.py", "", original="d/a.py.orig")], to_install=["k"]), declared=pins
    ) == [
        "wrote a.py (the original is a.py.orig)",
        "Edited 1 file, to keep the old API working (compat).",
        "It runs once you install: pip install k",
        "old.txt still names tf==1. The edited code needs tensorflow==9.1.*.",
    ]
    assert said(Fixed("port", False, [NEW_FILE])) == [
        "new file new.py, of 2 lines",
        "--fix would edit 1 file, for the current API (port).",
    ]
    assert said(Fixed(None, True, left_alone={"a": "Why."}), declared=pins) == [
        "Nothing was edited.",
        "not changed: a",
        "Why.",
    ]
    for kinds, title in {
        "missing": "Left to do by hand (1)",
        "changed": "What differs (1)",
        "missing changed": "What fails or differs (2)",
    }.items():
        assert said(Fixed("port", False, remaining=[finding(kind=kind) for kind in kinds.split()]))[1] == title


def test_a_text_gets_its_diff_last_or_the_reason_why_there_is_none():
    fixed = Fixed("port", False, [NEW_FILE, Edited("a.py", "-a\n+b\n")], [finding(2)], ["k"])
    assert shown(edits.show_checked_text, replace(CHECKED, fixed=fixed))[1:] == [
        "The diff below uses the current names and arguments. Nothing was written: apply it yourself.",
        "The edited code needs: pip install k",
        "It leaves 1 use to do by hand, at these places before it",
        "2:5: Port tf.x.",
        "Save this beside the code, as new.py",
        *["one", "two", "The diff", "-a", "+b"],
    ]
    refused = replace(CHECKED, will_differ=True, fixed=replace(fixed, left_alone={"a.py": "Why."}))
    assert shown(edits.show_checked_text, refused)[-2:] == ["There is no diff. Why.", "2:5: Port tf.x."]


def test_an_event_leads_from_the_old_to_the_new():
    timeline = made(Timeline, all_releases=["1.0", "2.0"])
    for event, said in [
        (Event("1.0", "added"), "already exists (there is no data before this release)"),
        (Event("2.0", "added"), "added"),
        (Event("2.0", "undeprecated"), "no longer deprecated"),
        (Event("2.0", "parameter_added", "a", new="1"), "adds a=1"),
        (Event("2.0", "parameter_removed", "a"), "removes a"),
        (Event("2.0", "default_changed", "a", "1", "2"), "a now defaults to 2 (was 1)"),
        (Event("2.0", "default_changed", "a", "1"), "a is now required (was 1)"),
        (Event("2.0", "default_changed", "a", None, "2"), "a now defaults to 2 (was required)"),
        (Event("2.0", "reordered", None, "a, b", "b, a"), "new order: b, a"),
    ]:
        assert history.event_words([event], timeline) == [said]
    assert history.event_words([Event("2.0", "deprecated"), Event("2.0", "added")], timeline) == [
        "added;",
        "deprecated",
    ]
    assert [history._range(list(releases)) for releases in ("a", "ab", "abc")] == ["a", "a to b", "a to c"]


def test_a_diff_leads_from_the_old_to_the_new():
    changes = [
        Change("ops", "added", "A", None, "x"),
        Change("ops", "removed", "B", "y", None),
        Change("ops", "changed", "C", "x", "y"),
        Change("kernels", "changed", "D", "a b", "b c"),
    ]
    counts = {"added": 1, "removed": 2, "changed": 3}
    diff = Diff("1", "2", {"ops": counts, "kernels": counts}, changes, [], unknown=["kernels"])
    head = ["TensorFlow 1 -> 2", "section added removed changed", "ops 1 2 3", "kernels unknown unknown unknown"]
    assert shown(reports.show_diff, diff, True) == [
        *head,
        "ops",
        "+ A x",
        "- B y",
        "~ C",
        "was x",
        "now y",
        "kernels",
        "~ D +c -a",
    ]
    assert shown(reports.show_diff, replace(diff, changes=[]), False) == [*head, "No differences found."]


def test_a_plan_has_each_reason_under_its_choice():
    plan = Plan("p", "1.15", "2.2", ["3.7", "3.6"], "2019", ["numpy"], [], [Reason("python", "Why.")])
    assert shown(plans.show_choice, plan) == [
        "Plan for the project in p",
        "TensorFlow 1.15 with Keras 2.2",
        "Python 3.7",
        "Why.",
        "date 2019",
        "packages numpy",
    ]
    for names, said in (("abcd", "a, b, c, d."), ("abcde", "a, b, c, d and more.")):
        assert f"does not support {said}" in shown(plans.show_choice, replace(plan, still_failing=list(names)))[-1]
