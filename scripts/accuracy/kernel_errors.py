"""The place that `explain` gives for a kernel's error, against TensorFlow's own log, with oneDNN on and off."""

import os
from collections.abc import Iterator
from unittest.mock import patch

from subject import OWN_TRUTH, Figure, Subject, share

NEAR = 25  # Lines. The sources need not be of the wheel's very revision.
ANYWHERE = 1_000_000


def measure(subject: Subject) -> Iterator[Figure]:
    return figures_of(subject, subject.truth(OWN_TRUTH / "kernel_errors.py"))


def figures_of(subject: Subject, by_setting: dict[str, list[dict]]) -> Iterator[Figure]:
    for setting, provoked in by_setting.items():
        errors = [error for error in provoked if error["file"]]
        not_first, stated, wrong = [], 0, []
        with patch.dict(os.environ, TF_ENABLE_ONEDNN_OPTS=setting):
            for error in errors:
                site = next(iter(subject.index.explain(error["paste"]).sites), None)
                stated += bool(site and site.certain)
                if not (site and _is_there(subject, site, error["file"], error["line"])):
                    given = site and f"{site.path}:{site.line} ({site.match})"
                    not_first.append(f"{error['call']}: {given}, not {error['file']}:{error['line']}")
                    wrong += not_first[-1:] if site and site.certain else []
        yield share(f"oneDNN {'on' if setting == '1' else 'off'}: the first place is right", len(errors), not_first)
        yield share("places that are stated as fact, and are right", stated, wrong)


def _is_there(subject: Subject, site, logged_file: str, logged_line: int) -> bool:
    """The log names the `OP_REQUIRES_OK` that passed an error on, so a check that its function reaches counts too.

    Only an index with sources knows what that reaches. Where it is of another release, its lines are not compared.
    """
    if site.path.endswith(f"/{logged_file}") and (site.line is None or abs(site.line - logged_line) <= NEAR):
        return True
    is_in_one_header = site.line and site.path.endswith(f"/{logged_file}")
    judge = subject if is_in_one_header else subject.with_sources or subject
    judged_release = judge.meta("source_version") or judge.meta("tensorflow_version")
    is_same_release = judged_release == subject.meta("tensorflow_version")
    near_the_log = NEAR if is_same_release else ANYWHERE
    near_the_site = 0 if judge is subject else near_the_log if site.line else ANYWHERE
    return bool(
        judge.rows(
            f"""
            WITH RECURSIVE reached(id, distance) AS (
                SELECT symbol_id, 0 FROM checks
                WHERE path GLOB '*/{logged_file}' AND abs(line - {logged_line}) <= {near_the_log} AND message IS NULL
                UNION SELECT callee_id, distance + 1 FROM reached JOIN calls ON caller_id = id WHERE distance < 3)
            SELECT 1 FROM reached JOIN checks ON symbol_id = reached.id AND distance
            WHERE path = '{site.path}' AND abs(line - {site.line or 0}) <= {near_the_site}
            """
        )
    )
