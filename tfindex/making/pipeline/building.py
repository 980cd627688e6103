"""`tfindex build`: decides whether there is work, and makes sure that a failure loses nothing."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from tfindex.common.cache import places
from tfindex.common.cache.locks import holding
from tfindex.common.errors import TfindexError
from tfindex.making.pipeline.inputs import Inputs, code_stamp, gather
from tfindex.making.pipeline.options import Options, ResolvedOptions, resolve_options, stored_meta
from tfindex.making.pipeline.shelf import DamagedShelfError, Shelf
from tfindex.making.progress import Progress

OFFER = (
    "The wheel has no C++ sources. Without them, tfindex links each op and kernel to its file on GitHub.\n"
    "With them, it also shows that code and its lines. Fetch those of TensorFlow {} (about 90 MB)?"
)


class Built(NamedTuple):
    path: str
    files_read: int | None  # None if the index was up to date.


def build(given: Options, db: str | None, jobs: int | None, force: bool, forget: bool, progress: Progress) -> Built:
    try:
        named = _explicit_index_path(db, given)
        inputs = _gather(resolve_options(given, named, forget, progress), progress, afresh=force)
        if named and re.fullmatch(places.INDEX_NAME, os.path.basename(named)) and f"-{inputs.version}-" not in named:
            named = None  # TensorFlow was upgraded. The old version's index stays, for `diff`.
        origin = None if inputs.options.release else inputs.origin
        index = Path(named or places.default_index_path(inputs.version, origin)).resolve()
        with _exclusive(index, progress) as shelf:
            meta = stored_meta(str(index))
            if index.exists() and not os.access(index, os.W_OK):
                raise TfindexError(f"{index} is read-only. Make it writable, or give --db another path.")
            if not force and meta.get("_inputs") == inputs.stamp:
                index.touch()  # It is now the index built last.
                return Built(str(index), None)
            files_read = _rebuild(inputs, index, shelf, jobs, force, progress)
            return Built(str(index.resolve()), files_read)  # Only a file that exists shows where it is redirected.
    except (OSError, sqlite3.OperationalError) as error:
        raise TfindexError(
            f"The build failed: {error}. The index is as it was. Check disk space and permissions, "
            "or choose other places with --db and TFINDEX_CACHE."
        ) from None


def _explicit_index_path(db: str | None, given: Options) -> str | None:
    """Returns the index path that the user chose, if any.

    With `--release`, TFINDEX_DB and a `--db` that is only a version number are ignored.
    """
    if given.release and (db is None or places.is_a_version(db)):
        return None
    return places.named_index(db)


def _gather(settled: ResolvedOptions, progress: Progress, afresh: bool) -> Inputs:
    """Collects the build's inputs, and may offer to download the sources.

    If that attempt fails, it warns and goes on without them.
    """
    options, installation = settled.options, settled.installation
    if installation and settled.may_offer_sources and progress.confirm(OFFER.format(installation.version)):
        try:
            return gather(replace(options, download_source=True), installation, progress, afresh)
        except TfindexError as error:
            progress.warn(f"{error} This build goes on without the sources.")
    return gather(options, installation, progress, afresh)


@contextmanager
def _exclusive(index: Path, progress: Progress) -> Iterator[Path]:
    """Lets one build at a time work on an index. Gives the path of that index's shelf."""
    folder = Path(places.work_folder(index))
    folder.mkdir(parents=True, exist_ok=True)
    index.parent.mkdir(parents=True, exist_ok=True)
    with holding(
        folder / "lock", partial(progress.warn, "Another build is writing this index. Waiting for it to end.")
    ):
        try:
            (folder / places.INDEX_LABEL).write_bytes(os.fsencode(index))
            shutil.rmtree(_scratch(index), ignore_errors=True)  # Left by a build that was killed.
            _drop_orphaned_shelves(folder)
            yield folder / "shelf"
        finally:
            shutil.rmtree(_scratch(index), ignore_errors=True)


def _scratch(index: Path) -> Path:
    """Beside the index, so that the swap is a rename."""
    return index.with_name(f".{index.name}.building")


def _drop_orphaned_shelves(own: Path) -> None:
    for label in own.parent.glob(f"*/{places.INDEX_LABEL}"):
        if label.parent != own and not os.path.exists(label.read_bytes()):
            try:
                with FileLock(label.with_name("lock"), timeout=0):
                    label.with_name("shelf").unlink(missing_ok=True)
            except Timeout:
                continue  # Its first build is under way.


def _rebuild(inputs: Inputs, index: Path, shelf_path: Path, jobs: int | None, force: bool, progress: Progress) -> int:
    # Imported here so that a build with nothing to do does not load the parsers.
    from tfindex.making.pipeline.probing import Probe
    from tfindex.making.pipeline.stages import Stages
    from tfindex.making.store.swap import swap_in

    def attempt(clear: bool) -> tuple[Path, int]:
        shutil.rmtree(_scratch(index), ignore_errors=True)
        _scratch(index).mkdir()
        with (
            closing(Shelf.prepared(shelf_path, code_stamp(), clear)) as shelf,
            closing(Probe(inputs, shelf, index, _scratch(index), afresh=force)) as probe,
        ):
            stages = Stages(inputs, shelf, probe, _scratch(index), jobs, progress)
            return stages.run(), stages.reading.files_read

    try:
        new, files_read = attempt(clear=force)
    except DamagedShelfError:
        progress.warn("What earlier builds left in the cache is damaged, so every file is read again.")
        new, files_read = attempt(clear=True)
    if warning := swap_in(new, index):
        progress.warn(warning)
    return files_read
