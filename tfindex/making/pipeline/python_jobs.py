"""What a worker does to link Python. The program stays in it from one job to the next."""

import pickle
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tfindex.making.extract.runtime.registries import read_docstrings
from tfindex.making.link.bindings import Bound
from tfindex.making.link.python.half import Beneath, PythonInputs, PythonLink, SearchPlan
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.shelf import Item, Shelf
from tfindex.making.pipeline.workers import keeping_everything
from tfindex.making.store.writer import write_rows

STARTS_IN_A_BATCH = 150


class PythonTask(NamedTuple):
    shelf: Path
    paths: list[str]  # TensorFlow's.
    legacy_keras: bool
    version: str
    file_ids: dict[str, int]
    bound: list[Bound]
    extension_modules: list[str]
    own_paths: tuple[str, ...] = ()  # If there are any, these are linked, on top of TensorFlow's.
    own_registering: tuple[str, ...] = ()  # The user's C++ files that may define ops.


class Planned(NamedTuple):
    plan: bytes  # Pickled, as the results of the search are. The building process only passes them on.
    batches: list[slice]  # Of its starts.


class _Kept:
    link: PythonLink
    plan: SearchPlan


@keeping_everything()
def load(task: PythonTask) -> None:
    with closing(Shelf(task.shelf)) as shelf:
        registrations = shelf.each(slots.REGISTRATIONS, task.own_registering)
        given = PythonInputs(
            facts=shelf.each(slots.PYTHON, task.paths),
            own_facts=shelf.each(slots.PYTHON, task.own_paths),
            beneath=shelf.get(slots.BENEATH) if task.own_paths else Beneath(),
            legacy_keras=task.legacy_keras,
            version=task.version,
            own_ops={op.name for found in registrations.values() for op in found.ops},
            file_ids=task.file_ids,
            bound=task.bound,
            extension_modules=task.extension_modules,
        )
    _Kept.link = PythonLink(given)


@keeping_everything()
def write_code(part: Path) -> Planned:
    write_rows(part, _Kept.link.code_rows())
    _Kept.plan = plan = _Kept.link.plan()
    batches = [slice(first, first + STARTS_IN_A_BATCH) for first in range(0, len(plan.starts), STARTS_IN_A_BATCH)]
    return Planned(pickle.dumps(plan), batches)


@keeping_everything()
def write_names(part: Path, shelf_path: Path) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        answer = None if _Kept.link.given.own_facts else shelf.find(slots.PROBE)
    write_rows(part, _Kept.link.name_rows(read_docstrings(answer) if answer else {}))


@keeping_everything()
def join_search(plan: bytes) -> None:
    _Kept.plan = pickle.loads(plan)


@keeping_everything()
def search(batch: slice) -> bytes:
    return pickle.dumps(_Kept.link.search(_Kept.plan, _Kept.plan.starts[batch]))


@keeping_everything()
def write_ops(part: Path, results: list[bytes]) -> Item:
    rows, beneath = _Kept.link.op_rows(_Kept.plan, [reached for one in results for reached in pickle.loads(one)])
    write_rows(part, rows)
    return slots.BENEATH.item("", "", beneath)
