"""Whether the installed Keras loads a saved model, from the file's configuration alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfindex.asking.check.answers import Finding
from tfindex.asking.check.code.setups import LAST_OF_KERAS_2
from tfindex.asking.check.dating.constraints import ReleaseConstraint
from tfindex.asking.check.review import CheckContext
from tfindex.asking.check.rules.catalog import SAVED_MODEL
from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.model import keras_files
from tfindex.asking.query.model.keras_files import KerasFile, inner_layers, layers_in, name_of
from tfindex.asking.query.porting.arguments import takes
from tfindex.asking.query.porting.strings import is_valid, valid_strings
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import KERAS, TENSORFLOW, numbers_of, release_for, release_mask

# The module of Keras that looks a class up, by the end of the key that it stands under.
MODULES = {"initializer": "initializers", "regularizer": "regularizers", "constraint": "constraints"}
MODULES |= {"optimizer": "optimizers", "optimizer_config": "optimizers", "learning_rate": "optimizers.schedules"}
MODULES |= {"loss": "losses", "metrics": "metrics", "layer": "layers", "cell": "layers", "cells": "layers"}
MODELS = ("Sequential", "Functional", "Model")
OPS_AS_LAYERS = ("TensorFlowOpLayer", "TFOpLambda", "SlicingOpLambda", "AddLoss", "AddMetric")
HDF5_LOADER = "keras/src/legacy/saving/saving_utils.py"  # It mends some old keys before a class sees them.
# The version that tf.keras wrote up to 2.4, with the first TensorFlow that did.
TF_KERAS_VERSIONS = {"2.0.8-tf": "1.4", "2.1.6-tf": "1.9", "2.2.4-tf": "1.15", "2.3.0-tf": "2.2", "2.4.0": "2.3"}
FIRST_SAFE_HDF5 = (3, 11, 3)


def is_model_file(path: str) -> bool:
    return path.lower().endswith(keras_files.SUFFIXES)


class SavedReview:
    def __init__(self, path: str, asked: CheckContext, problems: dict[str, str]) -> None:
        installed = asked.installed
        self.path, self.installed, self.is_ignored = path, installed, SAVED_MODEL in asked.ignored
        self.findings: list[Finding] = []
        self.outlasting_compat: list[Finding] = []  # Keras 2 needs custom_objects too.
        self.constraints: list[ReleaseConstraint] = []
        self.layers, self.is_read = 0, False
        self.is_rejected = False  # For a reason that another release mends.
        try:
            file = keras_files.read_keras_file(Path(path))
        except TfindexError as error:
            problems[path] = str(error).removeprefix(str(Path(path))).strip().removesuffix(".")
            return
        self.layers, self.is_read = len(list(layers_in(file.config))) or 1, True
        if installed.reader and installed.is_keras_3:
            self._judge(installed.reader, file)
        elif numbers_of(file.keras_version or "") >= (3,):
            self._add("Keras 3", "unusable", f"Keras {file.keras_version} wrote it, and no Keras 2 reads that.")
        self.is_rejected = len(self.findings) > len(self.outlasting_compat)
        self.constraints = list(self._constraints(file.keras_version or "2.0"))

    def _add(self, name: str, kind: str, message: str, fails_with_keras_2_too: bool = False) -> None:
        if self.is_ignored or any(finding.name == name for finding in self.findings):
            return
        finding = Finding(
            path=self.path,
            cell=None,
            line=0,
            column=0,
            name=name,
            rule=SAVED_MODEL,
            kind=kind,
            message=message,
            replacement=None,
            written=name,
            fix=None,
            for_the_port=message,
        )
        self.findings.append(finding)
        if fails_with_keras_2_too:
            self.outlasting_compat.append(finding)

    def _constraints(self, version: str) -> Iterator[ReleaseConstraint]:
        """A later Keras 2 reads what an earlier one wrote."""
        keras = release_for(KERAS, version)
        number = numbers_of(version)
        last = LAST_OF_KERAS_2 if self.is_rejected or not self.installed.reader else ""
        if number >= (3,) and keras:
            yield ReleaseConstraint(KERAS, release_mask(KERAS, keras.name + "-"), self.path)
        elif number < (2,):
            yield ReleaseConstraint(KERAS, release_mask(KERAS, "1.2"), self.path)
        else:
            own = release_for(TENSORFLOW, version) if number >= (2, 5) else None
            first = own.name if own else TF_KERAS_VERSIONS.get(version, "1.15")
            last = first if any(finding.name == "Lambda" for finding in self.findings) else last  # For its Python.
            yield ReleaseConstraint(TENSORFLOW, release_mask(TENSORFLOW, f"{first}-{last}"), self.path)

    def _judge(self, reader: Reader, file: KerasFile) -> None:
        written_by = f"Keras {file.keras_version} wrote it"
        if numbers_of(file.keras_version or "2") < (2,):
            self._add("Keras 1", "unusable", f"{written_by}, and Keras 3 does not read that format.")
            return
        is_keras_2 = numbers_of(file.keras_version or "2") < (3,)
        if not file.is_archive and file.path.lower().endswith(".keras"):
            self._add(".keras", "unusable", "It is an HDF5 file, which Keras 3 reads only if its name ends in .h5.")
        for layer in [file.config, *(layer for layer, _ in layers_in(file.config))]:
            if layer["class_name"] in MODELS:
                self._judge_model(file, layer, is_keras_2)
            else:
                self._judge_object(reader, file, layer, "layers", f"Layer {name_of(layer)}")
            if "/" in name_of(layer):
                self._add("/", "argument", f'Layer {name_of(layer)} has a "/" in its name, which Keras 3 refuses.')
        if isinstance(file.compiling, dict):
            self._judge_values(reader, file, file.compiling, "What compile was given", " compile=False skips it.")

    def _judge_model(self, file: KerasFile, model: Any, is_keras_2: bool) -> None:
        if isinstance(model["config"], list):
            self._add(
                "Sequential",
                "unusable",
                "It lists its layers in the format of Keras 2.2.2 and earlier, which Keras 3 cannot read.",
            )
        elif file.is_archive and ".engine." in str(model.get("module")):
            self._add("Functional", "missing", f"It names {model['module']}, a module of Keras 2.")
        layers = inner_layers(model)
        if model["class_name"] == "Sequential" and layers and _holds_the_input_shape(layers[0]):
            message = (
                f"Its first layer, {name_of(layers[0])}, holds the input's shape, as in Keras 2.3 and earlier. Keras 3 "
                "reads that shape with one axis too many, so the model fails when it is loaded or first called."
            )
            self._add("batch_input_shape", "unusable", message)
        nested = {name_of(one): len(one.get("inbound_nodes") or ()) for one in layers if one["class_name"] in MODELS}
        feeding = re.findall(r"\['([^']+)', (\d+), \d+", str([layer.get("inbound_nodes") for layer in layers]))
        for name in (name for name, call in feeding if is_keras_2 and name in nested and int(call) >= nested[name]):
            self._add(
                name,
                "unusable",
                f"Keras 3 numbers the calls of the nested model {name} differently, and cannot find it.",
            )

    def _judge_object(
        self, reader: Reader, file: KerasFile, thing: Any, module: str, whose: str, way: str = ""
    ) -> None:
        cls, config = thing["class_name"], thing.get("config")
        cls = cls.removeprefix("Custom>") if module == "optimizers" else cls
        modules = (module, "losses") if module == "metrics" else (module,)
        public = next((name for one in modules if reader.has_name(name := f"tf.keras.{one}.{cls}")), None)
        is_keras_own = str(thing.get("module")).startswith(("keras", "builtins")) and numbers_of(
            file.keras_version or ""
        ) >= (3,)
        if cls == "Lambda":
            self._judge_lambda(reader, file, whose)
        elif cls in OPS_AS_LAYERS:
            self._add(
                cls, "missing", f"{whose} is a TensorFlow op that was applied to a Keras tensor. Keras 3 has no {cls}."
            )
        elif public is None and not is_keras_own and cls not in MODELS:
            was_there = names_for("tf").releases(f"tf.keras.{module}.{cls}")
            advice = "Only Keras 2 has it." if was_there else "Pass it to load_model in custom_objects."
            self._add(cls, "missing", f"{whose} needs the class {cls}. {advice}{way}", not was_there)
        elif public and isinstance(config, dict):
            for key in config:
                if takes(reader, public, key) is False and not self._is_mended(reader, file, public, key):
                    self._add(f"{cls}({key})", "argument", f"{whose}: Keras 3's {cls} has no argument {key}.{way}")
            if config.get("reduction") == "auto":
                self._add("auto", "argument", f'{whose}: Keras 3 has no reduction "auto", which {cls} has.{way}')
            self._judge_values(reader, file, config, whose, way)

    def _judge_lambda(self, reader: Reader, file: KerasFile, whose: str) -> None:
        version = tuple(map(int, re.findall(r"\d+", reader.meta["keras_version"])[:3]))
        is_refused = file.is_archive or version >= FIRST_SAFE_HDF5
        self._add(
            "Lambda",
            "unusable" if is_refused else "deprecated",
            f"{whose} is a Lambda. It holds code, which only the Python version that saved it can read. "
            "If you trust the file, "
            "load it with safe_mode=False. Otherwise, build the model in code, and load its weights.",
            fails_with_keras_2_too=numbers_of(file.keras_version or "") >= (3,),
        )

    def _judge_values(self, reader: Reader, file: KerasFile, config: dict[str, Any], whose: str, way: str) -> None:
        for key, values in config.items():
            module = MODULES.get(key) or MODULES.get(key.rpartition("_")[2]) or {"activation": "activations"}.get(key)
            for value in _leaves(values) if module else ():
                if isinstance(value, dict) and value["class_name"] == "function":
                    value = value.get("config")
                if isinstance(value, dict) and module != "activations":
                    self._judge_object(reader, file, value, str(module), whose, way)
                elif isinstance(value, str) and not is_valid(valid_strings(reader, str(module)), value):
                    advice = f"Pass it to load_model in custom_objects.{way}"
                    is_late = not file.is_archive and module in ("losses", "metrics")  # Looked up at the first step.
                    advice = (
                        f"Without it, the model loads and predicts, but does not train. {advice}" if is_late else advice
                    )
                    self._add(
                        value,
                        "deprecated" if is_late else "missing",
                        f"{whose} needs the function {value}. {advice}",
                        True,
                    )

    @staticmethod
    def _is_mended(reader: Reader, file: KerasFile, public: str, key: str) -> bool:
        """By the loader, or by the class's own `from_config`."""
        query = """
            SELECT symbols.path, symbols.line, end_line FROM api_names JOIN symbols ON id = symbol_id
            WHERE api_names.name = ?
        """
        places = reader.rows(query, public + ".from_config")
        if not file.is_archive:
            places.append((HDF5_LOADER, 1, None))
        for path, line, end_line in places:
            location = reader.location(path, line)
            lines = (lines_or_none(reader, location) if location else None) or []
            if f'"{key}"' in "".join(lines[line:end_line]):
                return True
        return False


def _holds_the_input_shape(layer: Any) -> bool:
    config = layer.get("config")
    return layer["class_name"] != "InputLayer" and isinstance(config, dict) and "batch_input_shape" in config


def _leaves(value: Any) -> Iterator[Any]:
    """The objects and strings in nested lists and dictionaries of them."""
    if isinstance(value, dict) and isinstance(value.get("class_name"), str):
        yield from _leaves(value.get("config")) if value["class_name"] == "__tuple__" else [value]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield value
