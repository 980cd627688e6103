"""The place that `explain` gives for a kernel's error, against TensorFlow's own log, with oneDNN on and off."""

import os
from collections.abc import Iterator
from unittest.mock import patch

from subject import OWN_TRUTH, Figure, Subject, share

NEAR = 25  # Lines. The sources need not be of the wheel's very revision.


def measure(subject: Subject) -> Iterator[Figure]:
    for setting, provoked in subject.truth(OWN_TRUTH / "kernel_errors.py").items():
        errors = [error for error in provoked if error["file"]]
        not_first, stated, wrong = [], 0, []
        with patch.dict(os.environ, TF_ENABLE_ONEDNN_OPTS=setting):
            for error in errors:
                site = next(iter(subject.index.explain(error["paste"]).sites), None)
                stated += bool(site and site.certain)
                if not (site and _is_there(subject, site.path, site.line, error["file"], error["line"])):
                    given = site and f"{site.path}:{site.line}"
                    not_first.append(f"{error['call']}: {given}, not {error['file']}:{error['line']}")
                    wrong += not_first[-1:] if site and site.certain else []
        yield share(f"oneDNN {'on' if setting == '1' else 'off'}: the first place is right", len(errors), not_first)
        yield share("places that are stated as fact, and are right", stated, wrong)


def _is_there(subject: Subject, path: str, line: int, logged_file: str, logged_line: int) -> bool:
    """The log names the `OP_REQUIRES_OK` that passed an error on, so a check that its function reaches counts too."""
    if path.endswith(f"/{logged_file}") and abs(line - logged_line) <= NEAR:
        return True
    return bool(
        subject.rows(
            f"""
            WITH RECURSIVE reached(id, distance) AS (
                SELECT symbol_id, 0 FROM checks
                WHERE path GLOB '*/{logged_file}' AND abs(line - {logged_line}) <= {NEAR} AND message IS NULL
                UNION SELECT callee_id, distance + 1 FROM reached JOIN calls ON caller_id = id WHERE distance < 3)
            SELECT 1 FROM reached JOIN checks ON symbol_id = reached.id AND distance
            WHERE path = '{path}' AND line = {line}
            """
        )
    )
