"""What may be read here about a paste. It may be a stranger's, and may name any file."""

import linecache
import os
from pathlib import Path

from tfindex.asking.query.explain.frames import MAX_CODE, TracebackFrame
from tfindex.asking.query.reader import Reader

MAX_FILE_BYTES = 5 * 1024**2


def is_in_this_project(path: str) -> bool:
    """It lies under the current folder, links followed.

    The home folder and those above it are no project: a server often starts there.
    """
    if path.startswith(("//", "\\\\")) or "\0" in path:  # Even to look at a share would call its host.
        return False
    project, file = Path.cwd().resolve(), Path(os.path.realpath(path))
    is_a_project = project != project.parent and not Path(os.path.realpath(Path.home())).is_relative_to(project)
    if not (is_a_project and file.is_relative_to(project)):
        return False
    return not any(part.startswith(".") for part in file.relative_to(project).parts)


def line_in_this_project(path: str, line: int) -> str | None:
    is_code = is_in_this_project(path) and os.path.realpath(path).endswith(".py")
    return _line_of(path, line) if is_code else None


def _line_of(path: str, line: int) -> str | None:
    if not os.path.isfile(path) or os.path.getsize(path) >= MAX_FILE_BYTES:
        return None
    linecache.checkcache(path)
    return linecache.getline(path, line).strip()[:MAX_CODE] or None


def program_in_this_project(frames: list[TracebackFrame]) -> str | None:
    """The text of the user's innermost file, if the line that the paste quotes stands at that place in it."""
    for frame in reversed(frames):
        if frame.is_the_users and frame.code and line_in_this_project(frame.written, frame.line or 0) == frame.code:
            return "".join(linecache.getlines(frame.written))
    return None


def _site_packages(reader: Reader) -> Path | None:
    start = reader.location("tensorflow/__init__.py", 1)
    return Path(start.full_path).parents[1] if start and reader.meta["python"] else None


def ran_on_this_installation(reader: Reader, frames: list[TracebackFrame]) -> bool:
    """Its packages lie beside the indexed one, and it quotes that rightly: many machines have the same paths."""
    folder = _site_packages(reader)
    own = [frame for frame in frames if frame.is_tensorflows and frame.code]
    if folder is None or not own:
        return False
    of_packages = (frame for frame in frames if frame.package and not frame.only_passes_on)
    if not all(_path_of(frame).is_relative_to(folder) for frame in of_packages):
        return False
    return all(_line_of(str(_path_of(frame)), frame.line or 0) == frame.code for frame in own)


def _path_of(frame: TracebackFrame) -> Path:
    """IPython shortens the home folder."""
    return Path(os.path.normpath(os.path.expanduser(frame.written.replace("\0", ""))))


def installed_packages(reader: Reader) -> dict[str, str] | None:
    """Those beside the indexed TensorFlow, as they are now, with their versions."""
    if (folder := _site_packages(reader)) is None:
        return None
    records = (record.name.removesuffix(".dist-info").partition("-") for record in folder.glob("*.dist-info"))
    return {name.lower().replace("_", "-"): version for name, _, version in records}
