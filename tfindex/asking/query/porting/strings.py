"""The strings that the indexed Keras looks up, such as the `"relu"` of `activation="relu"`."""

import re

from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.reader import Reader

KINDS = ("activations", "losses", "metrics", "optimizers", "initializers")
# `compile` itself turns these into the metric that fits the loss.
LABELS = ("Binary", "Categorical", "SparseCategorical")
ACCURACIES = [f"tf.keras.metrics.{labels}Accuracy" for labels in LABELS]
CROSSENTROPIES = [f"tf.keras.metrics.{labels}Crossentropy" for labels in LABELS]
CHOSEN_BY_COMPILE = {"accuracy": ACCURACIES, "acc": ACCURACIES, "crossentropy": CROSSENTROPIES, "ce": CROSSENTROPIES}
WORD_START = r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"


def valid_strings(reader: Reader, kind: str) -> frozenset[str] | None:
    """From the module that holds Keras's table of them. None if that cannot be read."""
    location = reader.location(f"keras/src/{kind}/__init__.py", 1)
    lines = lines_or_none(reader, location) if location else None
    if lines is None:
        return None
    table = "\n".join(lines).partition("\n@keras_export")[0]
    names = set(re.findall(r"(?m)^ +(\w+),", table)) | set(re.findall(r'"(\w+)"', table))
    names |= {re.sub(WORD_START, "_", name).lower() for name in names} | {name.lower() for name in names}
    if kind == "metrics":
        names |= CHOSEN_BY_COMPILE.keys() | (valid_strings(reader, "losses") or frozenset())
    return frozenset(names)


def is_valid(known: frozenset[str] | None, text: str) -> bool:
    return known is None or text in known or text.lower() in known
