"""The records of the environments in the cache, and notes of which one served what. A second `run` needs only these."""

import hashlib
import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

from tfindex.common.cache import places

HOOK_VARIABLE = "TFINDEX_HOOK"  # Holds code that an environment's Python runs as it starts.


class Environment(NamedTuple):
    folder: str
    interpreter: str
    base: str  # The interpreter that it was made from.
    release: str  # Of TensorFlow.
    python: str
    day: str | None
    packages: dict[str, str]  # With their versions. Empty for Python 2.

    @property
    def title(self) -> str:
        return f"TensorFlow {self.release} on Python {self.python}" + (f", as of {self.day}" if self.day else "")


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _read(path: str) -> Any:
    with suppress(OSError, ValueError), open(path, encoding="utf-8") as file:
        return json.load(file)
    return None


def _write(path: str, content: object) -> None:
    """A reader finds the old file or the new one."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(part := f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
        json.dump(content, file)
    os.replace(part, path)


def read_environment(folder: str, even_if_broken: bool = False) -> Environment | None:
    """It is broken if its Python was removed, or the cache was moved."""
    record = _read(os.path.join(folder, places.WHOLE_LABEL))
    if not isinstance(record, dict) or record.keys() != set(Environment._fields):
        return None
    environment = Environment(**record)
    works = environment.folder == folder and all(map(os.path.exists, (environment.interpreter, environment.base)))
    return environment if works or even_if_broken else None


def write_record(environment: Environment) -> None:
    _write(os.path.join(environment.folder, places.WHOLE_LABEL), environment._asdict())


def _note_path(kind: str, about: object) -> str:
    return os.path.join(places.environments_folder(), "notes", f"{kind}-{key_of(about)}.json")


def recall(kind: str, about: object) -> Any:
    return _read(_note_path(kind, about))


def note(kind: str, about: object, content: object) -> None:
    """A note only saves time, so one that cannot be written is no fault."""
    with suppress(OSError):
        _write(_note_path(kind, about), content)
