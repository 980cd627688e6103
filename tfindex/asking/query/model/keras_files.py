"""Reads what an .h5 or a .keras file says of its model. No weight is loaded, and nothing in it is run."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tfindex.asking.query.model.answers import KerasLayer, KerasModel
from tfindex.common.errors import TfindexError

SUFFIXES = (".h5", ".hdf5", ".keras")
ZIP_MARK, HDF5_MARK, LFS_MARK = b"PK\x03\x04", b"\x89HDF", b"version https://git-lfs"
MAX_CONFIG_BYTES, MAX_WEIGHTS = 32 * 1024**2, 100_000  # That of a model with 5,000 layers has 4 MB.
DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError, zlib.error)


class KerasFile(NamedTuple):
    path: str
    is_archive: bool  # A .keras file; else HDF5.
    keras_version: str | None
    config: Any
    compiling: Any  # What `compile` was given, or None.
    weights: dict[str, list[list[int]]]  # The shapes of each outermost layer's, from an HDF5 file.


def is_keras_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or (path.is_file() and _start_of(path).startswith(HDF5_MARK))


def _start_of(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise TfindexError(f"{path} is not a file. Give an .h5 or a .keras file.")
        with path.open("rb") as file:
            return file.read(32)
    except OSError as error:
        raise TfindexError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_keras_file(path: Path) -> KerasFile:
    """The first bytes decide the format: Keras 2 wrote HDF5 under the ending .keras too."""
    start = _start_of(path)
    if start.startswith(LFS_MARK):
        raise TfindexError(f"{path} is a Git LFS pointer. Run `git lfs pull` to get the model.")
    try:
        file = _archive(path) if start.startswith(ZIP_MARK) else _hdf5(path)
        list(layers_in({"config": [file.config]}))  # The model must be as well formed as its layers.
    except (*DAMAGE, zipfile.BadZipFile):
        raise TfindexError(
            f"{path} is cut off, corrupt, or not a Keras model. Save, copy or download it again."
        ) from None
    return file


def _too_large(path: Path) -> TfindexError:
    return TfindexError(f"{path} describes its model in more than {MAX_CONFIG_BYTES >> 20} MB, which no Keras writes.")


def _archive(path: Path) -> KerasFile:
    with zipfile.ZipFile(path) as archive:
        if any(archive.getinfo(name).file_size > MAX_CONFIG_BYTES for name in ("config.json", "metadata.json")):
            raise _too_large(path)
        config, about = json.loads(archive.read("config.json")), json.loads(archive.read("metadata.json"))
    return KerasFile(str(path), True, str(about["keras_version"]), config, config.get("compile_config"), {})


def _hdf5(path: Path) -> KerasFile:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        if "model_config" not in file.attrs:
            what = "only weights" if "layer_names" in file.attrs or "layers" in file else "no Keras model"
            raise TfindexError(f"{path} holds {what}. Build the model in code, and give the file to load_weights.")
        if len(described := file.attrs["model_config"]) > MAX_CONFIG_BYTES:
            raise _too_large(path)
        version = file.attrs.get("keras_version")
        weights: dict[str, list[list[int]]] = {}

        def note(name: str, item: Any) -> bool | None:
            if isinstance(item, h5py.Dataset):
                weights.setdefault(name.partition("/")[0], []).append(list(item.shape or ()))
            return len(weights) > MAX_WEIGHTS or None

        if isinstance(file.get("model_weights", getlink=True), h5py.HardLink):  # Another link may lead to any file.
            file["model_weights"].visititems(note)
        return KerasFile(
            path=str(path),
            is_archive=False,
            keras_version=version.decode() if isinstance(version, bytes) else version and str(version),
            config=json.loads(described),
            compiling=json.loads(file.attrs.get("training_config", "null")),
            weights=weights,
        )


def inner_layers(model: Any) -> list[Any]:
    """Up to Keras 2.2.2, a Sequential's whole configuration was the list of its layers."""
    config = model["config"]
    return list(config if isinstance(config, list) else config.get("layers") or [])


def layers_in(model: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """Those of nested models too, each with its depth."""
    for layer in inner_layers(model):
        if not isinstance(layer["class_name"], str):
            raise TypeError
        yield layer, depth
        yield from layers_in(layer, depth + 1)


def name_of(layer: Any) -> str:
    config = layer["config"]
    return str(layer.get("name") or (config.get("name") if isinstance(config, dict) else None) or layer["class_name"])


def summary_of(file: KerasFile) -> KerasModel:
    layers = []
    for layer, depth in layers_in(file.config):
        config = layer["config"] if isinstance(layer["config"], dict) else {}
        built = layer.get("build_config") if isinstance(layer.get("build_config"), dict) else {}
        shape = config.get("batch_input_shape") or config.get("batch_shape") or built.get("input_shape")
        weights = [] if depth or inner_layers(layer) else file.weights.get(name_of(layer), [])
        layers.append(KerasLayer(name_of(layer), layer["class_name"], depth, shape, weights))
    return KerasModel(file.path, str(file.config.get("class_name")), file.keras_version, layers)


def holds_code(file: KerasFile) -> bool:
    """Whether loading it may run more than Keras's own layers: a Lambda, or a function or a module that it names."""
    pending = [file.config]
    for value in pending:
        if isinstance(value, dict):
            module, cls = str(value.get("module") or "keras."), str(value.get("class_name"))
            if "lambda" in cls.lower() or cls in ("function", "TorchModuleWrapper") or not module.startswith("keras"):
                return True
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return False
