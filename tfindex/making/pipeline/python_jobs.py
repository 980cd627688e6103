"""What a worker does to link Python. The program stays in it from one job to the next."""

import pickle
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tfindex.making.extract.runtime.registries import read_docstrings
from tfindex.making.link.bindings import Bound
from tfindex.making.link.python.linker import PythonInputs, PythonLinker, SearchPlan, TensorFlowLinkState
from tfindex.making.pipeline import slots
from tfindex.making.pipeline.shelf import Item, Shelf
from tfindex.making.pipeline.workers import gc_disabled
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


class BatchedSearchPlan(NamedTuple):
    plan: bytes  # Pickled, as the results of the search are. The building process only passes them on.
    batches: list[slice]  # Of its starts.


class _PythonWorkerState:
    link: PythonLinker
    plan: SearchPlan


@gc_disabled()
def load(task: PythonTask) -> None:
    with closing(Shelf(task.shelf)) as shelf:
        registrations = shelf.each(slots.REGISTRATIONS, task.own_registering)
        given = PythonInputs(
            facts=shelf.each(slots.PYTHON, task.paths),
            own_facts=shelf.each(slots.PYTHON, task.own_paths),
            beneath=shelf.get(slots.BENEATH) if task.own_paths else TensorFlowLinkState(),
            legacy_keras=task.legacy_keras,
            version=task.version,
            own_ops={op.name for found in registrations.values() for op in found.ops},
            file_ids=task.file_ids,
            bound=task.bound,
            extension_modules=task.extension_modules,
        )
    _PythonWorkerState.link = PythonLinker(given)


@gc_disabled()
def write_code(part: Path) -> BatchedSearchPlan:
    write_rows(part, _PythonWorkerState.link.code_rows())
    _PythonWorkerState.plan = plan = _PythonWorkerState.link.plan()
    batches = [slice(first, first + STARTS_IN_A_BATCH) for first in range(0, len(plan.starts), STARTS_IN_A_BATCH)]
    return BatchedSearchPlan(pickle.dumps(plan), batches)


@gc_disabled()
def write_names(part: Path, shelf_path: Path) -> None:
    with closing(Shelf(shelf_path)) as shelf:
        answer = None if _PythonWorkerState.link.given.own_facts else shelf.find(slots.PROBE)
    write_rows(part, _PythonWorkerState.link.name_rows(read_docstrings(answer) if answer else {}))


@gc_disabled()
def join_search(plan: bytes) -> None:
    _PythonWorkerState.plan = pickle.loads(plan)


@gc_disabled()
def search(batch: slice) -> bytes:
    return pickle.dumps(_PythonWorkerState.link.search(_PythonWorkerState.plan, _PythonWorkerState.plan.starts[batch]))


@gc_disabled()
def write_ops(part: Path, results: list[bytes]) -> Item:
    rows, beneath = _PythonWorkerState.link.op_rows(
        _PythonWorkerState.plan, [reached for one in results for reached in pickle.loads(one)]
    )
    write_rows(part, rows)
    return slots.BENEATH.item("", "", beneath)
