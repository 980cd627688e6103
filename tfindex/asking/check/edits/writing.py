"""Writes all of the changed files or none, and keeps each original.

A file is written in place, so that its owner and its hard links stay. That is not atomic, so each folder first gets a
journal of what is about to happen there. An error is undone at once, and a killed run by the next one. The first
folder's journal leads: once it is gone, the work counts as done.
"""

import json
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count, takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from tfindex.asking.check.code.scripts import digest_of, identity_of
from tfindex.common.cache.places import cache_folder
from tfindex.common.errors import TfindexError

JOURNAL, PART = ".tfindex-fix.json", ".tfindex-fix.part"


class FileChange(NamedTuple):
    path: str
    old: bytes | None  # None for a new file.
    new: bytes


class NotWrittenError(Exception):
    """Nothing was changed."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(reason)
        self.path = path


class JournalEntry(NamedTuple):
    """One file of a journal. It names files of its own folder only, since anyone may have written it."""

    name: str
    original: str | None
    old_digest: str
    new: str  # Its bytes, as Latin-1. They tell a write that was cut off from a change by someone else.


class Journal(NamedTuple):
    run: str
    folders: list[str]  # From its own. The first one leads.
    entries: list[JournalEntry]


def write_all(changes: list[FileChange]) -> dict[str, str]:
    """Returns where each original is kept. A link is followed, so that it stays a link."""
    files = {change: Path(change.path).resolve() for change in _one_for_each_file(changes)}
    entries = {change: _entry_for(change, file) for change, file in files.items()}
    by_folder = defaultdict(list)
    for change, file in files.items():
        _refuse_what_cannot_be_written(change, file)
        by_folder[file.parent].append(entries[change])
    run, folders, path = uuid.uuid4().hex, list(by_folder), ""
    torn: FileChange | None = None
    try:
        for folder in folders:
            path = next(change.path for change, file in files.items() if file.parent == folder)
            journal = Journal(run, [_relative(other, folder) for other in folders], by_folder[folder])
            _create(folder / JOURNAL, json.dumps(journal).encode(), is_private=True)
        for change, file in files.items():
            path = change.path
            if original := entries[change].original:
                _create(file.with_name(original), change.old or b"", like=file)
        for change, file in files.items():
            path = change.path
            _refuse_a_changed_file(change, file)
            if change.old is None:
                _create(file, change.new)
            else:
                torn = change
                _overwrite(file, change.new)
                torn = None
    except BaseException as error:
        try:
            if torn and _content_of(files[torn]) != torn.old:
                _overwrite(files[torn], torn.old or b"")  # Its own blocks are still there, however full the disk is.
            _undo(folders, run, is_own=True)
        except OSError as second:
            raise TfindexError(
                f"The edits are half made, and cannot be undone: {second.strerror}. The originals are kept. "
                "Correct that, and run --fix again to finish."
            ) from None
        if isinstance(error, OSError):
            raise NotWrittenError(path, f"It cannot be written: {error.strerror}.") from None
        raise
    _remove_journals(folders, run)
    return {change.path: str(files[change].with_name(one.original)) for change, one in entries.items() if one.original}


def _one_for_each_file(changes: list[FileChange]) -> list[FileChange]:
    """Two programs may reach one file by two hard links."""
    found: dict[object, FileChange] = {}
    for change in changes:
        first = found.setdefault(identity_of(change.path), change)
        if first.new != change.new:
            raise NotWrittenError(change.path, f"It is the same file as {first.path}, which needs other edits.")
    return list(found.values())


def _relative(other: Path, folder: Path) -> str:
    return os.path.relpath(other, folder) if other.drive == folder.drive else str(other)


def _entry_for(change: FileChange, file: Path) -> JournalEntry:
    names = (f"{file.name}.orig" if number == 1 else f"{file.name}.orig.{number}" for number in count(1))
    original = next(name for name in names if not os.path.lexists(file.with_name(name)))
    return JournalEntry(
        name=file.name,
        original=None if change.old is None else original,
        old_digest=digest_of(change.old or b""),
        new=change.new.decode("latin-1"),
    )


def _refuse_what_cannot_be_written(change: FileChange, file: Path) -> None:
    _refuse_a_changed_file(change, file)
    if change.old is not None and not (os.access(file, os.W_OK) and file.stat().st_mode & 0o222):
        raise NotWrittenError(change.path, "It is read-only. Make it writable, and run --fix again.")


def _refuse_a_changed_file(change: FileChange, file: Path) -> None:
    if _content_of(file) != change.old:
        raise NotWrittenError(change.path, "It changed while it was being checked. Run --fix again.")


def _content_of(file: Path) -> bytes | None:
    return file.read_bytes() if os.path.isfile(file) else None


def _create(file: Path, data: bytes, like: Path | None = None, is_private: bool = False) -> None:
    """It appears whole or not at all. With `like`, it is never open to more people than that file is."""
    part = file.with_name(PART)
    part.unlink(missing_ok=True)
    part.touch(0o600 if like or is_private else 0o666, exist_ok=False)
    _overwrite(part, data)
    if like:
        shutil.copystat(like, part)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(part, like.stat().st_uid, like.stat().st_gid)
    if os.path.lexists(file):
        raise FileExistsError(0, f"{file.name} is in the way")
    os.rename(part, file)


def _overwrite(file: Path, data: bytes) -> None:
    with open(file, "r+b") as opened:
        opened.write(data)
        opened.truncate()
        opened.flush()
        os.fsync(opened.fileno())


def _journal_in(folder: Path) -> Journal | None:
    try:
        run, folders, rows = json.loads((folder / JOURNAL).read_bytes())
        journal = Journal(str(run), [str(one) for one in folders], [JournalEntry(*row) for row in rows])
        names = [name for entry in journal.entries for name in (entry.name, entry.original or entry.name)]
        is_text = all(isinstance(entry.new, str) for entry in journal.entries)
        if not (journal.folders and is_text) or any(name != os.path.basename(name) for name in names):
            raise ValueError
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError):
        raise TfindexError(f"{folder / JOURNAL} is not a journal of `check --fix`. Delete it.") from None
    return journal


def _undo(folders: list[Path], run: str, is_own: bool = False) -> None:
    journals = {folder: journal for folder in folders if (journal := _journal_in(folder)) and journal.run == run}
    entries = [(folder, entry) for folder, journal in journals.items() for entry in journal.entries]
    for folder, entry in () if is_own else entries:
        _refuse_what_cannot_be_undone(folder, entry)
    for folder, entry in entries:
        _undo_one(folder, entry)
    for folder in folders if is_own else journals:
        with suppress(OSError):
            (folder / PART).unlink()
    _remove_journals(folders, run)


def _original_of(folder: Path, entry: JournalEntry) -> bytes | None:
    old = _content_of(folder / entry.original) if entry.original else None
    return old if old is not None and digest_of(old) == entry.old_digest else None


def _is_of_this_run(content: bytes, old: bytes, entry: JournalEntry) -> bool:
    """The new bytes, or as many of them as were written over the old ones."""
    new = entry.new.encode("latin-1", "replace")
    written = sum(takewhile(bool, map(eq, content, new)))
    return content == new or content[written:] == old[written:]


def _refuse_what_cannot_be_undone(folder: Path, entry: JournalEntry) -> None:
    file = folder / entry.name
    content, old = _content_of(file), _original_of(folder, entry)
    if entry.original is None or content is None or digest_of(content) == entry.old_digest:
        return
    if old is None or not _is_of_this_run(content, old, entry):
        cause = (
            f"its original, {entry.original}, is gone"
            if old is None
            else f"it has changed since. Its original is {entry.original}"
        )
        raise TfindexError(
            f"An earlier --fix was interrupted, with only some files edited. {file} cannot be put back: {cause}. "
            f"Restore the files that you want by hand, delete each {JOURNAL}, and run --fix again."
        )


def _undo_one(folder: Path, entry: JournalEntry) -> None:
    """A file that someone else has changed is left as it is."""
    file, old = folder / entry.name, _original_of(folder, entry)
    content = None if file.is_symlink() else _content_of(file)
    if entry.original is None and content == entry.new.encode("latin-1", "replace"):
        file.unlink()
    if entry.original and old is not None and content is not None:
        if content != old and _is_of_this_run(content, old, entry):
            _overwrite(file, old)
        (folder / entry.original).unlink()


def _remove_journals(folders: list[Path], run: str) -> None:
    for folder in folders:
        if (journal := _journal_in(folder)) and journal.run == run:
            (folder / JOURNAL).unlink()


def fix_lock() -> AbstractContextManager[object]:
    """Returns a lock that lets one `--fix` run at a time, so that a running one is not mistaken for an interrupted one.

    It locks nothing if the cache is not writable.
    """
    from filelock import FileLock

    with suppress(OSError):
        os.makedirs(cache_folder(), exist_ok=True)
    return FileLock(os.path.join(cache_folder(), "fix.lock")) if os.access(cache_folder(), os.W_OK) else nullcontext()


def interrupted_folders(paths: Iterable[str]) -> list[Path]:
    """The folders of those files in which a run was cut off."""
    folders = dict.fromkeys(Path(path).resolve().parent for path in paths)
    return [folder for folder in folders if (folder / JOURNAL).exists()]


def roll_back_interrupted(folders: list[Path]) -> None:
    """Undoes the runs that were cut off there, in all of their folders."""
    for folder in folders:
        if journal := _journal_in(folder):
            others = [(folder / other).resolve() for other in journal.folders]
            leading = _journal_in(others[0])
            if leading and leading.run == journal.run:
                _undo([*others, folder], journal.run)
            else:
                _remove_journals([*others, folder], journal.run)
