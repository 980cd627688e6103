"""Everything that goes into an index, with the stamps that tell whether any of it has changed."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import tfindex
from tfindex.making.extract.runtime.registries import PROBE
from tfindex.making.locate import files
from tfindex.making.locate.child import Child, ChildError
from tfindex.making.locate.files import SourceFile
from tfindex.making.locate.installation import Installation
from tfindex.making.locate.sources import SourceTree, find_source_tree, release_url
from tfindex.making.pipeline.options import Options
from tfindex.making.pipeline.shelf import digest
from tfindex.making.progress import Progress


@dataclass(frozen=True)
class Inputs:
    options: Options
    installation: Installation | None
    tree: SourceTree | None
    files: list[SourceFile]
    extension_modules: list[str]

    @property
    def version(self) -> str:
        return (self.installation.version if self.installation else self.tree and self.tree.version) or "unknown"

    @property
    def origin(self) -> Path:
        return self.installation.folder if self.installation else Path(self.tree.package if self.tree else "")

    @property
    def legacy_keras(self) -> bool:
        """Whether `tf.keras` is tf_keras, as TensorFlow decides it."""
        wanted = os.environ.get("TF_USE_LEGACY_KERAS") in ("true", "True", "1")
        return wanted and self.installation is not None and "tf_keras" in self.installation.packages

    @cached_property
    def runtime_stamp(self) -> str:
        """Covers the libraries and plug-ins that fill the registries."""
        if self.installation is None:
            return ""
        folders = (self.origin, self.installation.headers.parent, self.origin.with_name("tensorflow-plugins"))
        return digest(self.installation, [_stamps(folder, "*.*") for folder in folders])

    @cached_property
    def stamp(self) -> str:
        return digest(self.options, self.tree, self.legacy_keras, self.runtime_stamp, code_stamp(), self.files)


def code_stamp() -> str:
    """Of the code and data that make an index: two installs from git can differ and have the same version."""
    package = Path(tfindex.__file__).parent
    parts = (package / "making", package / "common")
    return digest(tfindex.__version__, [_stamps(part, f"**/*{suffix}") for part in parts for suffix in (".py", ".txt")])


def _stamps(folder: Path, pattern: str) -> list[tuple[str, int, int]]:
    found = ((file.name, file.stat()) for file in sorted(folder.glob(pattern)) if file.is_file())
    return [(name, status.st_size, status.st_mtime_ns) for name, status in found]


def gather(options: Options, installation: Installation | None, progress: Progress, afresh: bool) -> Inputs:
    source = options.source
    if options.download_source and installation:
        source = release_url(installation.version, lambda: _git_version(installation))
    tree = find_source_tree(source, progress, afresh) if source else None
    chosen = list(files.wheel_python(installation.packages)) if installation else []
    if tree:
        taken = {file.path for file in chosen}  # A wheel has a few of the tests too.
        chosen += [file for file in files.tree_cpp(tree.package, options.all_sources) if file.path not in taken]
        chosen += [] if installation else files.tree_python(tree.package)
    elif installation:
        chosen += files.wheel_headers(installation.headers, options.all_sources)
    for folder in options.extra:
        chosen += files.extra_files(Path(folder), {file.path for file in chosen})
    misnamed = {file for file in chosen if not file.full_path.isascii() and _has_stray_bytes(file.full_path)}
    for file in sorted(misnamed):
        progress.warn(f"{file.full_path!a} is left out: its name is not in this system's encoding. Rename it.")
    compiled = [file.path for file in chosen if file.language == "compiled" or file.path.endswith(".pyi")]
    modules = sorted(
        {path.partition(".")[0].replace("/", ".").replace("tensorflow_core", "tensorflow") for path in compiled}
    )
    readable = [file for file in chosen if file.language != "compiled" and file not in misnamed]
    return Inputs(options, installation, tree, sorted(readable), modules)


def _has_stray_bytes(path: str) -> bool:
    """Python gives them as surrogates, which SQLite cannot store."""
    return any("\ud800" <= character <= "\udfff" for character in path)


def _git_version(installation: Installation) -> str:
    if installation.python is None:
        return "unknown"
    with TemporaryDirectory(prefix="tfindex-") as scratch:
        try:
            return str(json.loads(Child(installation.python, PROBE, Path(scratch)).answer())["git_version"])
        except ChildError:
            return "unknown"
