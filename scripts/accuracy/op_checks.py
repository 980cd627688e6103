"""Calls with an input of a wrong rank or size: whether the index has the check that fires, and for that input."""

import json
import re
from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share

MAX_INPUTS = 6
CANDIDATES = f"""
    SELECT name FROM ops WHERE in_runtime AND deprecation IS NULL AND name NOT GLOB '_*'
      AND name IN (SELECT op FROM kernels WHERE device = 'CPU' AND in_runtime) AND name IN (SELECT op FROM wrappers)
      AND (SELECT count(*) FROM op_args WHERE op = ops.name AND direction = 'input') BETWEEN 1 AND {MAX_INPUTS}
      AND name NOT IN (SELECT op FROM op_args WHERE type GLOB '*[*(]*' OR type IN ('resource', 'variant'))
      AND category NOT IN ('dataset', 'tpu', 'xla', 'io', 'collective', 'nccl',
                           'sendrecv', 'data_flow', 'script', 'logging')
    ORDER BY name
"""
ATTR_VALUES = {"int": 2, "float": 1.0, "bool": False, "list(int)": [1, 1, 1, 1], "string": "x", "type": "float32"}


def measure(subject: Subject) -> Iterator[Figure]:
    errors = wrong_shapes(subject)["0"]
    missing, untied = [], []
    for error in errors:
        checks = set(_fired(subject, error["op"], error["message"]))
        about = subject.rows(
            f"SELECT check_id FROM op_check_args WHERE op = '{error['op']}' AND name = '{error['input']}'"
        )
        report = f"{error['call']}: {error['message'].partition('}} ')[2][:90]}"
        missing += [] if checks else [report]
        untied += [report] if checks.isdisjoint(check for (check,) in about) else []
    ops = len({error["op"] for error in errors})
    yield share(f"calls of {ops} ops: the check that fires is among the op's", len(errors), missing)
    yield share("and is tied to that input", len(errors), untied)


def wrong_shapes(subject: Subject) -> dict[str, list[dict]]:
    """The errors, by the setting of oneDNN."""
    cases = [json.dumps([op, *_arguments_of(subject, op)]) for (op,) in subject.rows(CANDIDATES)]
    return subject.truth(OWN_TRUTH / "wrong_shapes.py", cases)


def _arguments_of(subject: Subject, op: str) -> tuple[dict, dict]:
    """The dtype of each input, and a value for each attr that needs one."""
    inputs = dict(subject.rows(f"SELECT name, type FROM op_args WHERE op = '{op}' AND direction = 'input'"))
    attrs = {}
    for name, kind, default, allowed in subject.rows(
        f"SELECT name, type, default_value, allowed FROM op_attrs WHERE op = '{op}'"
    ):
        choices = json.loads(allowed or "null") or [ATTR_VALUES.get(kind)]
        value = next((one for one in ("float32", "int32") if one in choices), choices[0])
        if name in inputs.values():
            inputs = {key: value if dtype == name else dtype for key, dtype in inputs.items()}
        elif default is None:
            attrs[name] = value
    return inputs, attrs


def _fired(subject: Subject, op: str, message: str) -> Iterator[int]:
    """The op's checks whose own words are in the message."""
    rows = subject.rows(f"SELECT id, _template FROM op_checks JOIN checks ON id = check_id WHERE op = '{op}'")
    for check_id, template in rows:
        texts = [text.strip() for text in json.loads(template or "[]")[::2]]
        if len("".join(texts)) > 8 and re.search(".*".join(map(re.escape, texts)), message, re.DOTALL):
            yield check_id
