"""`header` against TensorFlow's print_selective_registration_header."""

from collections.abc import Iterator
from pathlib import Path

from subject import OWN_TRUTH, Figure, Subject, share

TEST_DATA = (
    "cc/saved_model/testdata/**/saved_model.pb*",
    "python/saved_model/**/saved_model.pb",
    "lite/**/testdata/**/*.pb",
    "core/**/*testdata*/*.pbtxt",
)


def measure(subject: Subject) -> Iterator[Figure]:
    tree = subject.meta("source")
    found = {str(path) for pattern in TEST_DATA if tree for path in Path(tree).glob(pattern) if "fuzz" not in str(path)}
    truth = subject.truth(OWN_TRUTH / "models.py", sorted(found))
    misses, kept = [], []
    for path, pairs in truth.items():
        ours = subject.index.header([path], default_ops="").pairs
        differing = {pair for pair in ours if pair[1]} ^ {(op, cls) for op, cls in pairs if cls}
        misses += [f"{path}: {sorted(differing)}"] if differing else []
        kept += [op for op, cls in ours if cls is None]
    yield share("graphs with the same (op, class) pairs", len(truth), misses)
    yield Figure("ops with no kernel, which only tfindex keeps", str(len(kept)), kept)
