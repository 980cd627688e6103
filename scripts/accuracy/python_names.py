"""Python's links of every kind, against its own scopes and the running modules."""

import random
from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share

FILES = 600  # Under half of them are loaded with TensorFlow, and only those are judged.


def measure(subject: Subject) -> Iterator[Figure]:
    files = subject.rows("SELECT path FROM files WHERE path GLOB '*.py' AND path NOT GLOB '*/gen_*' ORDER BY 1")
    chosen = random.Random(subject.seed).sample([path for (path,) in files], FILES)
    truth = subject.truth(OWN_TRUTH / "python_names.py", chosen)
    paths = ", ".join(f"'{path}'" for path in truth)
    links = {
        (path, line, column): (to_path, to_line)
        for path, line, column, to_path, to_line in subject.rows(
            "SELECT refs.path, refs.line, refs.col, symbols.path, symbols.line FROM refs JOIN symbols ON id = "
            "symbol_id "
            f"WHERE refs.path IN ({paths}) AND certain AND symbols.path GLOB '*.py'"
        )
    }
    certain, wrong = 0, []
    for path, rows in truth.items():
        for line, column, name, places in rows:
            if link := links.get((path, line, column)):
                certain += 1
                if list(link) not in places:
                    wrong.append(f"{name}: {link}, not {places[:2]}, in {path}:{line}")
    yield share(f"certain Python links of every kind that are right, in {len(truth)} files", certain, wrong)
