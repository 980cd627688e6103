"""`explain` against errors that TensorFlow really raised, and errors of other libraries."""

import os
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from subject import OWN_TRUTH, Figure, Subject, share

DRIFT = 15  # Lines by which the sources may differ from those that the wheel was compiled from.
FOREIGN = (
    "ValueError: operands could not be broadcast together with shapes (2,3) (4,5)",
    "ValueError: cannot reshape array of size 6 into shape (7,)",
    "ValueError: shapes (2,3) and (2,3) not aligned: 3 (dim 1) != 2 (dim 0)",
    "IndexError: index 5 is out of bounds for axis 0 with size 3",
    "IndexError: list index out of range",
    "numpy.linalg.LinAlgError: Singular matrix",
    "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)",
    "RuntimeError: The size of tensor a (3) must match the size of tensor b (4) at non-singleton dimension 1",
    "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB",
    "IndexError: Dimension out of range (expected to be in range of [-2, 1], but got 4)",
    "ValueError: Expected input batch_size (32) to match target batch_size (16).",
    "ValueError: Found input variables with inconsistent numbers of samples: [10, 12]",
    "ValueError: Expected 2D array, got 1D array instead",
    "ValueError: Length of values (3) does not match length of index (4)",
    "ValueError: x and y must have same first dimension, but have shapes (3,) and (4,)",
    "TypeError: dot_general requires contracting dimensions to have the same shape, got (3,) and (4,).",
    "TypeError: add got incompatible shapes for broadcasting: (2, 3), (4, 5).",
    "TypeError: 'NoneType' object is not subscriptable",
    "TypeError: f() got an unexpected keyword argument 'lr'",
    "AttributeError: module 'numpy' has no attribute 'float'",
    "ModuleNotFoundError: No module named 'cv2'",
    "FileNotFoundError: [Errno 2] No such file or directory: 'data.csv'",
    "KeyError: 'val_accuracy'",
    "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
    "sqlite3.OperationalError: no such table: users",
)


def measure(subject: Subject) -> Iterator[Figure]:
    cases = {case["text"]: case for case in subject.truth(OWN_TRUTH / "provoked_errors.py") if case["text"]}
    counts = (f"{sum(c['group'] == g for c in cases.values())} {g}" for g in ("kernel", "shape", "python"))
    yield Figure("distinct errors provoked", f"{len(cases)} ({', '.join(counts)})")
    with patch.dict(os.environ, TF_ENABLE_ONEDNN_OPTS="0"):  # As they were provoked.
        sites = {text: subject.index.explain(text).sites for text in cases}
    for title, top in [("first", 1), ("in the top three", 3)]:
        misses = [
            f"{case['file']}:{case['line']}, not {[(s.path, s.line) for s in sites[text][:top]]}: {text!r}"
            for text, case in cases.items()
            if not any(_is_right(site, case) for site in sites[text][:top])
        ]
        yield share(f"errors with the right site {title}", len(cases), misses)
    stated = [text for text in cases if sites[text] and sites[text][0].certain]
    wrong = [f"{sites[text][0]}: {text!r}" for text in stated if not _is_right(sites[text][0], cases[text])]
    yield share("places that are stated as fact, and are right", len(stated), wrong)
    matched = [text for text in FOREIGN if subject.index.explain(text).found]
    yield share("other libraries' errors with no match", len(FOREIGN), matched)


def _is_right(site: Any, case: dict[str, Any]) -> bool:
    if case["group"] == "python":
        return case["file"].endswith(site.path) and site.line <= case["line"] <= site.end_line
    is_near = None in (case["line"], site.line) or site.line - DRIFT <= case["line"] <= site.end_line + DRIFT
    return site.path.endswith("/" + case["file"].rpartition("/")[2]) and is_near
