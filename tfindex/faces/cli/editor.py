"""Starts the user's editor at a line, or their browser at a file in TensorFlow's repository."""

import os
import re
import shlex
import shutil
import subprocess
import webbrowser
from pathlib import PureWindowsPath

from tfindex.asking.query.answers import Location, Place
from tfindex.common.errors import TfindexError

# How each family of editors takes a line. Most of the others follow vi.
ARGUMENTS = (
    (r"code.*|codium|vscodium|cursor|windsurf", ("--goto", "{path}:{line}")),
    (r"pycharm.*|charm|idea.*|clion.*|kate|studio.*", ("--line", "{line}", "{path}")),
    (r"subl.*|zed.*|hx|helix|atom|pulsar", ("{path}:{line}",)),
    (r"notepad\+\+", ("-n{line}", "{path}")),
    (r"mate", ("-l", "{line}", "{path}")),
    (r"notepad|open|xdg-open|spyder", ("{path}",)),
    (r".*", ("+{line}", "{path}")),
)


def editor_command(setting: str, location: Location) -> list[str]:
    """`setting` is a program, perhaps with spaces in its path, or a command line."""
    words = [setting] if shutil.which(setting) else [w.strip('"') for w in shlex.split(setting, posix=os.name != "nt")]
    name = PureWindowsPath(words[0]).stem.lower()
    templates = next(templates for pattern, templates in ARGUMENTS if re.fullmatch(pattern, name))
    place = (template.format(path=location.full_path, line=location.line) for template in templates)
    return [shutil.which(words[0]) or words[0], *words[1:], *place]


def show(place: Place) -> None:
    if isinstance(place, Location):
        edit(place)
        return
    print(place.url, flush=True)  # Over SSH there is no browser, and the terminal makes this a link.
    webbrowser.open(place.url)


def edit(location: Location) -> None:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not setting:
        raise TfindexError(f"No editor is set. Set VISUAL or EDITOR, such as EDITOR=code. The code is at {location}")
    try:
        status = subprocess.run(editor_command(setting, location), check=False).returncode
    except (OSError, ValueError) as error:
        raise TfindexError(
            f"Could not start {setting!r} ({error}). Check VISUAL and EDITOR. The code is at {location}"
        ) from None
    if status:
        raise TfindexError(f"{setting!r} ended with status {status}. The code is at {location}")
