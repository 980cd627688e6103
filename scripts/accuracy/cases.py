"""`explain`, `check` and `search` on the model-labelled cases in truth/cases.

CI has floors on these, and rules were written with them in view. So none of them is held out.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from subject import OWN_TRUTH, Figure, Subject, share

PRELUDE = "import keras, tensorflow as tf, numpy as np\n"
Case = dict[str, Any]


def measure(subject: Subject) -> Iterator[Figure]:
    index = subject.index
    errors, searches = cases_of("errors"), cases_of("searches")
    yield share_of("public errors answered rightly", errors, partial(_explained, index))
    yield share_of("public errors with no wrong site as fact", errors, partial(_no_false_fact, index))
    failing = [case for case in with_tracebacks(subject, cases_of("porting")) if case["input"]]
    yield share_of("old code: replacement named by explain", failing, partial(_advised, index))
    yield share_of("old code: replacement named by check", failing, partial(_checked, index))
    for language in ("en", "zh"):
        own = [case for case in searches if case["language"] == language]
        yield share_of(f"search ({language}): wanted name in the top five", own, partial(_found, index))


def cases_of(name: str) -> list[Case]:
    return json.loads((OWN_TRUTH / "cases" / f"{name}.json").read_text(encoding="utf-8"))


def with_tracebacks(subject: Subject, cases: list[Case]) -> list[Case]:
    """Runs each case's code. Its `input` is then the traceback, or None if it ran."""
    raised = subject.truth(OWN_TRUTH / "tracebacks.py", [json.dumps([PRELUDE + case["code"] for case in cases])])
    return [case | {"input": text} for case, text in zip(cases, raised, strict=True)]


def share_of(title: str, cases: list[Case], fault: Callable[[Case], str | None]) -> Figure:
    faults = [(case, said) for case in cases if (said := fault(case)) is not None]
    misses = [f"{case['input'][-300:]!r} wants {case['expect_any']}: {said}" for case, said in faults]
    return share(title, len(cases), misses)


def advice_of(explanation):
    return " ".join(line for cause in explanation.causes for line in cause.lines())


def unless_in(case: Case, said: str) -> str | None:
    return None if any(wanted.lower() in said.lower() for wanted in case["expect_any"]) else said


def _explained(index: Any, case: Case) -> str | None:
    answer = index.explain(case["input"])
    said = " ".join(
        [*(site.path for site in answer.sites[:1]), advice_of(answer), *(s.name for s in answer.suggestions[:1])]
    )
    return unless_in(case, said) if case["expect_any"] else said if answer.sites else None


def _no_false_fact(index: Any, case: Case) -> str | None:
    """A case that wants only a cure does not say which site is right."""
    certain = [site.path for site in index.explain(case["input"]).sites[:1] if site.certain]
    tells = not case["expect_any"] or any(wanted.endswith((".py", ".cc", ".h")) for wanted in case["expect_any"])
    return unless_in(case, certain[0]) if certain and tells else None


def _advised(index: Any, case: Case) -> str | None:
    return unless_in(case, advice_of(index.explain(case["input"])))


def _checked(index: Any, case: Case) -> str | None:
    findings = index.check(text=PRELUDE + case["code"]).findings
    return unless_in(case, " ".join(finding.message for finding in findings if finding.kind != "deprecated"))


def _found(index: Any, case: Case) -> str | None:
    results = index.search(case["input"], limit=5).results
    return unless_in(case, " ".join(name for symbol in results for name in [symbol.name, *symbol.aliases[:2]]))
