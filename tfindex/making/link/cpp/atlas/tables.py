"""The atlas's files, as records. `scripts/atlas` writes them, and each file's first lines give its columns.

A path is written from the folder in which such files usually are, or from the top if it begins with `/`. A name is
followed by `@` and its file, which is left out where it is the file that the row named last.
"""

import posixpath
import re
from base64 import b64decode, b64encode
from pathlib import Path
from typing import NamedTuple, TypeVar

from tfindex.common.format import XLA_DEVICES
from tfindex.common.kernels import ENUM_IN_NAME
from tfindex.common.tables import read_rows
from tfindex.making.link.cpp.op_checks import stage_of

SHIPPED = Path(__file__).parent
OPS_FOLDER = "tensorflow/core/ops/"
KERNELS_FOLDER = "tensorflow/core/kernels/"
XLA_FOLDER = "tensorflow/compiler/tf2xla/kernels/"
LITE_FOLDER = "tensorflow/lite/kernels/"
MESSAGES_FOLDER = "tensorflow/core/"
NAMESPACE, LITE_NAMESPACE = "tensorflow::", "tflite::ops::"
USUAL_ERROR = "InvalidArgument"
FINGERPRINT_BYTES = 5
FILE_OF_A_NAME = re.compile(r"@([^;|]*)")


class AtlasOp(NamedTuple):
    name: str
    file: str
    flex: str = ""
    shape_function: str = ""


class AtlasKernel(NamedTuple):
    op: str
    device: str
    label: str
    class_name: str
    only_for: str
    file: str
    class_at: str = ""
    method: str = ""
    logic: str = ""
    functor: str = ""
    libraries: str = ""
    cuda: str = ""
    determinism: str = ""
    refusals: str = ""

    @property
    def folder(self) -> str:
        return XLA_FOLDER if self.device == "XLA" else KERNELS_FOLDER


class AtlasRewrite(NamedTuple):
    op: str
    rewriter: str
    becomes: str = ""
    file: str = ""
    condition: str = ""
    needs_onednn: str = ""
    neighbours: str = ""

    @property
    def is_fusion(self) -> bool:
        return self.rewriter == "remapper" or bool(self.neighbours)


class AtlasLiteOp(NamedTuple):
    name: str
    builtin: str
    min_version: str
    max_version: str
    file: str
    registration: str = ""
    prepare: str = ""
    eval: str = ""
    dtypes: str = ""


class AtlasFile(NamedTuple):
    """A file that makes errors, with the ops that reach them at each stage, but for those of `files_of_ops`."""

    path: str
    kernel: str = ""
    shape: str = ""
    gpu: str = ""
    xla: str = ""


class AtlasCheck(NamedTuple):
    fingerprints: str
    marks: str = ""
    error: str = ""


class AtlasMove(NamedTuple):
    file: str
    releases: str
    folder_there: str = ""

    @property
    def path_there(self) -> str | None:
        file = posixpath.join(self.folder_there, posixpath.basename(self.file))
        return whole_path(file, KERNELS_FOLDER) if self.folder_there else None


class Atlas(NamedTuple):
    release: str
    ops: list[AtlasOp]
    kernels: list[AtlasKernel]
    rewrites: list[AtlasRewrite]
    lite_ops: list[AtlasLiteOp]
    checks: dict[AtlasFile, list[AtlasCheck]]
    moves: list[AtlasMove]


Row = TypeVar("Row", AtlasOp, AtlasKernel, AtlasLiteOp)


def with_every_file(row: Row) -> Row:
    last = row.file

    def filled(written: re.Match[str]) -> str:
        nonlocal last
        last = written[1] or last
        return f"@{last}"

    return type(row)(*(FILE_OF_A_NAME.sub(filled, cell) for cell in row))


def read_atlas(folder: Path = SHIPPED) -> Atlas:
    def rows(name: str) -> list[list[str]]:
        return read_rows(__file__, str(folder / f"{name}.txt"))

    checks: dict[AtlasFile, list[AtlasCheck]] = {}
    for first, *others in rows("messages"):
        if first:
            in_file = checks[AtlasFile(first, *others)] = []
        else:
            in_file.append(AtlasCheck(*others))
    return Atlas(
        release=atlas_release(folder),
        ops=[with_every_file(AtlasOp(*cells)) for cells in rows("ops")],
        kernels=[with_every_file(AtlasKernel(*cells)) for cells in rows("kernels")],
        rewrites=[AtlasRewrite(*cells) for cells in rows("rewrites")],
        lite_ops=[with_every_file(AtlasLiteOp(*cells)) for cells in rows("lite")],
        checks=checks,
        moves=[AtlasMove(*cells) for cells in rows("moves")],
    )


def atlas_release(folder: Path = SHIPPED) -> str:
    ((release,),) = read_rows(__file__, str(folder / "release.txt"))
    return release


def rewrites_folder(rewriter: str) -> str:
    return "tensorflow/compiler/mlir/lite/transforms/" if rewriter == "lite" else "tensorflow/core/"


def files_of_ops(atlas: Atlas) -> set[tuple[str, str, str]]:
    """Each op with a file that its rows name, and the stage at which that runs."""
    found: set[tuple[str, str, str]] = set()
    for op in atlas.ops:
        files = FILE_OF_A_NAME.findall(op.shape_function) or [op.file]
        found.update((op.name, whole_path(file, OPS_FOLDER), "shape") for file in files)
    for kernel in atlas.kernels:
        files = [kernel.file, *FILE_OF_A_NAME.findall(f"{kernel.method};{kernel.logic};{kernel.functor}")]
        found.update((kernel.op, whole_path(file, kernel.folder), stage_of(kernel.device)) for file in files)
    return found


def short_path(path: str, folder: str) -> str:
    return min(posixpath.relpath(f"/{path}", f"/{folder}"), f"/{path}", key=len)


def whole_path(short: str, folder: str) -> str:
    return posixpath.normpath(posixpath.join(f"/{folder}", short)).removeprefix("/")


def written_fingerprint(fingerprint: int) -> str:
    return b64encode(fingerprint.to_bytes(FINGERPRINT_BYTES)).decode().rstrip("=")


def read_fingerprint(written: str) -> int:
    return int.from_bytes(b64decode(f"{written}="))


def family_of(device: str) -> str:
    return "XLA" if device in XLA_DEVICES else device


def class_key(class_name: str) -> str:
    """What the classes of one kernel for all its dtypes have in common, however a release spells their namespace."""
    return re.sub(ENUM_IN_NAME, "", class_name.partition("<")[0].rpartition("::")[2].strip("( "))


def signature_of(constraints: dict[str, list[str]]) -> str:
    """Tells a kernel from the others of its op, device and class."""
    return "+".join(",".join(values) for _, values in sorted(constraints.items())) or "any"
