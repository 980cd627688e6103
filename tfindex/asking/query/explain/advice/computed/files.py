"""A model's file that could not be read, where the file is at hand to be looked at."""

import os
import re
import zipfile
from difflib import get_close_matches

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.explain.this_machine import is_in_this_project

NAMED = re.compile(
    r"(?:filepath=|name = '+|found at |does not exist at:? |matching files for |file or directory: '|Could not open ')"
    r"(?P<path>[^\n']{1,500}?)(?:'|\. [A-Z]|[/\\]\{saved_model|\.?\s*$|\s\[Op)",
    re.MULTILINE,
)
# The whole argument of a call that loads, and not a part from which a path is joined.
LITERAL = re.compile(r"""(?:load\w*|Interpreter|File)\((?:\w+=)?["']([^"'\n]{1,500})["'][,)]""")
CHECKPOINT_ENDING = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
MODEL_ENDINGS = (".h5", ".hdf5", ".keras", ".tflite", ".pb")
HDF5, ZIP = b"\x89HDF\r\n\x1a\n", b"PK\x03\x04"
LFS_POINTER = b"version https://git-lfs"
WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype|html)")
REASONS = PatternRegistry()


@REASONS.on(
    r"Filenotfound:filepath=",
    r"Unableto(?:synchronously)?openfile",
    r"Nofileordirectoryfoundat",
    r"SavedModelfiledoesnotexistat",
    r"Failedtofindanymatchingfilesfor",
    r"Modelprovidedhasmodelidentifier|notavalidFlatbuffer|Couldnotopen'[^']{1,500}\.tflite'",
)
def _unreadable(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    in_message = NAMED.search(case.error.text)
    named = in_message or LITERAL.search(case.code)
    path = named[1] if named else ""
    if not (path and case.origin.is_in_this_project and is_in_this_project(path)):
        return None
    try:
        # A message without the path is about a file that was opened, so that one was not absent.
        advice = _of_a_file(path, case.code) if os.path.isfile(path) else _of_no_file(path) if in_message else None
    except OSError:
        return None
    if advice:
        advice.clues = 2  # The user's line, and the file.
    return advice


def _of_no_file(path: str) -> ErrorAdvice | None:
    folder, name = os.path.split(os.path.abspath(path))
    if os.path.isdir(path):
        return None
    beside = [one for one in os.listdir(folder) if not one.startswith(".")] if os.path.isdir(folder) else []
    names = {CHECKPOINT_ENDING.sub("", one) for one in beside}  # A checkpoint goes by its prefix.
    if name in names:
        return None
    models = [one for one in names if one.endswith(MODEL_ENDINGS) or f"{one}.index" in beside]
    close = get_close_matches(name, models, n=1)
    cure = "Write the path relative to the folder where the program starts. Or save or download the file first."
    return ErrorAdvice(
        "file-absent",
        f"There is no {os.path.join(folder, name)}.",
        f"That folder has {close[0]}. If you meant that file, use its name." if close else cure,
    )


def _of_a_file(path: str, code: str) -> ErrorAdvice | None:
    with open(path, "rb") as file:
        start = file.read(256)
    stem, ending = os.path.splitext(path)
    if start.startswith(LFS_POINTER):
        problem = f"{path} is only a Git LFS pointer, not the model."
        return ErrorAdvice("file-is-a-pointer", problem, "Download the real file: git lfs pull")
    if not start or WEB_PAGE.match(start):
        problem = f"{path} is {'a web page' if start else 'empty'}, not the model."
        return ErrorAdvice(
            "file-is-no-model", problem, "Download or save it again. A download link must point to the raw file."
        )
    if "saved_model.load(" in code and start.startswith((HDF5, ZIP)):
        problem = f"{path} is a Keras file, but tf.saved_model.load reads only a SavedModel folder."
        return ErrorAdvice("file-is-no-saved-model", problem, "Load it with keras.models.load_model.")
    if start.startswith(ZIP) and not zipfile.is_zipfile(path):
        return ErrorAdvice("file-is-no-model", f"{path} is incomplete.", "Download or save it again.")
    if start.startswith(HDF5) and ending == ".keras":
        problem = f"{path} is an HDF5 file, but Keras chooses the format from the file extension."
        return ErrorAdvice("file-has-other-ending", problem, f"Rename it to {stem}.h5, and load that file.")
    if start.startswith(ZIP) and ending in (".h5", ".hdf5"):
        problem = f"{path} is a zip archive, like a .keras file, but Keras chooses the format from the file extension."
        return ErrorAdvice("file-has-other-ending", problem, f"Rename it to {stem}.keras, and load that file.")
    return None
