"""What TensorFlow calls the things of NumPy and PyTorch."""

import re

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.reader import Reader
from tfindex.common.tables import expanded, read_rows

FOREIGN = re.compile(r"(np|numpy|torch|nn|F|optim)\.(?:(?:nn|functional|optim|Tensor)\.)*([\w.]+)")
LIBRARIES = {"np": "NumPy", "numpy": "NumPy"}  # The rest are PyTorch's.
HOMES = (
    *("tf", "tf.math", "tf.linalg", "tf.nn"),
    *("tf.keras.layers", "tf.keras.optimizers", "tf.keras.activations", "tf.experimental.numpy"),
)
MAX_COUNTERPARTS = 3


def counterparts_of(reader: Reader, name: str) -> tuple[str, list[Symbol]]:
    """The library's name, and what does the same job. Nothing, for a name that is not another library's."""
    if (foreign := FOREIGN.fullmatch(name)) is None:
        return "", []
    own = foreign[2]
    listed = [ours.split() for theirs, ours in read_rows(__file__, "counterparts.txt") if own in expanded(theirs)]
    in_capitals = re.sub(r"(?<=\d)d$", "D", own)  # Conv2d
    names = listed[0] if listed else [f"{home}.{in_capitals}" for home in HOMES]
    entries = {entry: one for one in names[::-1] for entry in reader.column(ENTRY, one)}
    found = sorted(entries.values(), key=names.index)[:MAX_COUNTERPARTS]
    return LIBRARIES.get(foreign[1], "PyTorch"), [reader.public_symbol(one) for one in found]


ENTRY = "SELECT _entry FROM api_names WHERE name = ? AND kind != 'module'"
