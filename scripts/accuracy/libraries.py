"""How many kernels of the mathematical ops have a library, and a model-labelled sample of them."""

import json
from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share

KERNELS = """
    SELECT op, device, EXISTS (SELECT 1 FROM kernel_libraries WHERE kernel_id = id) FROM kernels JOIN ops ON op = name
    WHERE kernels.in_runtime AND device IN ('CPU', 'GPU') AND category IN ('nn', 'linalg', 'math', 'spectral')
"""
OF_ONE = """
    SELECT library FROM kernel_libraries WHERE kernel_id = (
        SELECT id FROM kernels WHERE op = '{op}' AND device = '{device}' AND in_runtime AND label IS NULL
        ORDER BY id NOT IN (SELECT kernel_id FROM kernel_types WHERE dtype = '{dtype}'), id)
    ORDER BY rowid
"""


def measure(subject: Subject) -> Iterator[Figure]:
    kernels = subject.rows(KERNELS)
    unknown = [f"{op} {device}" for op, device, is_known in kernels if not is_known]
    yield share("CPU and GPU kernels of nn, linalg, math and signal ops with a library", len(kernels), unknown)
    labels = json.loads((OWN_TRUTH / "cases/libraries.json").read_text(encoding="utf-8"))
    labels = [label for label in labels if label["device"] in subject.meta("devices").split(",")]
    wrong, lacking = [], []
    for label in labels:
        said = [library for (library,) in subject.rows(OF_ONE.format(**label))]
        report = f"{label['op']} {label['device']}: {said}, not {label['libraries']}"
        wrong += [] if said and said[0] in label["libraries"] else [report]
        lacking += [] if set(label["libraries"]) <= set(said) else [report]
    yield share("in the sample, the first one named does its arithmetic", len(labels), wrong)
    yield share("and all that do are named", len(labels), lacking)
