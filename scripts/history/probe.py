"""Imports one release and writes all that it offers as JSON: `python probe.py PACKAGE OUT.json`.

This file runs in that release's own environment, on Python 3.6 or newer. It only writes down what it sees: objects by
number, and each module's attributes. Which name is the main one, and what is inherited, is decided in naming.py.
"""

import contextlib
import enum
import functools
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
import tempfile
import warnings

OURS = ("tensorflow", "keras", "tf_keras", "tensorboard")
GENERATED_MODULE = re.compile(
    r"(^|\.)(_api|api\._v[12]|api\.generator\.api|_tf_keras)(\.|$)|^tensorboard\.summary\._tf"
)
# Public modules of early releases that only look like an import that leaked from the module above them.
BORROWED_MODULES = re.compile(
    r"tf\.(nn\.(rnn_cell|seq2seq)|app\.flags|train\.queue_runner|distributions\.bijectors|contrib\.framework\.nest"
    r"|(saved_model|estimator|contrib\.keras|keras)(\.\w+)+)"
)
KERAS_MODULE = re.compile(r"(tensorflow\.)?keras(\.(?!src\b)\w+)+")
# Public modules that nothing imports until a script does.
ON_DEMAND = ("contrib.eager", "contrib.slim.nets", "contrib.tensorboard.plugins.projector", "contrib.keras")
ON_DEMAND += ("examples.tutorials.mnist.input_data",)
INNER_FOLDERS = ("python", "contrib", "examples", "models")
NOT_A_MODULE = re.compile(
    r"(^|_)(tests?|benchmarks?|testdata)$|^(test_|_pywrap|gen_)|^(api|src|protobuf|testing_infra)$"
)
HIDDEN_KEYWORD = re.compile(r"""kwargs(?:\.pop\(|\.get\(|\[)\s*["'](\w+)["']|["'](\w+)["'] (?:not )?in kwargs""")
KEYWORD_LIST = re.compile(r"(?:allowed|legacy|valid)_kwargs\s*=\s*[\[{(]([^\]})]*)")
DEPRECATED = re.compile(r"THIS FUNCTION IS DEPRECATED|\A\s*(DEPRECATED|Deprecated)\b|\A[^\n]*\(deprecated\)")
MAX_DEPTH, MAX_DEFAULT = 7, 60


def layers_of(function):
    """A function and all that it wraps, from the outside in."""
    layers = []
    while not layers or (function is not None and len(layers) < 20):
        layers.append(function)
        own = getattr(function, "__dict__", {})
        if isinstance(function, (staticmethod, classmethod)) or inspect.ismethod(function):
            function = function.__func__
        elif "_tf_decorator" in own and not inspect.isclass(function):
            function = own["_tf_decorator"].decorated_target
        else:
            function = own.get("__wrapped__") or own.get("_original_function") or own.get("_decorated_target")
    return layers


def default_of(value):
    """As short as it can be written, and the same in every run."""
    if type(value).__name__ == "DType":
        return value.name
    if isinstance(value, enum.Enum):
        return type(value).__name__ + "." + value.name
    if inspect.isclass(value) or inspect.isroutine(value):
        return getattr(value, "__name__", "...")
    if isinstance(value, (tuple, list)):
        inner = ",".join(default_of(one) for one in value)
        text = "[" + inner + "]" if isinstance(value, list) else "(" + inner + "," * (len(value) == 1) + ")"
    elif value is None or isinstance(value, (bool, int, float, str, bytes)) or value == {}:
        text = ascii(value)
    else:
        text = type(value).__name__ + "()"
    return text if len(text) <= MAX_DEFAULT else "..."


def parameters_of(function, is_method):
    try:
        listed = list(inspect.signature(layers_of(function)[-1]).parameters.values())
    except (TypeError, ValueError):
        return None
    if is_method and listed and listed[0].kind != listed[0].VAR_POSITIONAL:
        del listed[0]
    written = []
    for one in listed:
        if one.kind == one.KEYWORD_ONLY and not any(text.startswith("*") for text in written):
            written.append("*")
        stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        written.append(stars + one.name + ("" if one.default is one.empty else "=" + default_of(one.default)))
    return written


def source_of(function):
    try:
        return inspect.getsource(function.__code__)
    except (AttributeError, OSError, TypeError):
        return ""


def hidden_keywords(function, owner=None):
    """Those that it takes without listing them: out of `**kwargs`, or by a decorator that renames them."""
    found, layers = set(), layers_of(function)
    sources = [source_of(layers[-1])] if any(p.startswith("**") for p in parameters_of(function, False) or ()) else []
    for helper in re.findall(r"self\.(\w+)\(kwargs\)", "".join(sources)):
        sources.append(source_of(getattr(owner, helper, None)))
    for layer in filter(inspect.isfunction, layers[:-1]):
        with contextlib.suppress(ValueError):
            held = inspect.getclosurevars(layer).nonlocals
            found.update(old for old, _ in held.get("conversions") or ())
            sources.append(source_of(held.get("preprocessor")))
    for source in sources:
        found.update(popped or tested for popped, tested in HIDDEN_KEYWORD.findall(source))
        found.update(re.findall(r"""["'](\w+)["']""", " ".join(KEYWORD_LIST.findall(source))))
    return found


def is_deprecated(thing):
    text = vars(thing).get("__doc__") if inspect.isclass(thing) else getattr(thing, "__doc__", None)
    return isinstance(text, str) and bool(DEPRECATED.search(text))


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith(OURS)


def function_facts(function, kind, owner=None):
    is_method = owner is not None and not isinstance(function, staticmethod)
    return {
        "kind": kind,
        "parameters": parameters_of(function, is_method),
        "hidden": sorted(hidden_keywords(function, owner)),
        "deprecated": is_deprecated(layers_of(function)[isinstance(function, (staticmethod, classmethod))]),
    }


class Walk:
    def __init__(self, root_name):
        self.root_name = root_name
        self.objects = []
        self.numbers = {}  # By identity.
        self.kept = []  # So that no identity is used twice.
        self.members = {}

    def number(self, thing, describe):
        if id(thing) not in self.numbers:
            self.kept.append(thing)
            self.numbers[id(thing)] = position = len(self.objects)
            self.objects.append(None)
            self.objects[position] = describe()
        return self.numbers[id(thing)]

    def value(self, thing):
        if inspect.isclass(thing):
            return self.number(thing, lambda: self.class_facts(thing))
        if inspect.isroutine(layers_of(thing)[-1]):
            key = layers_of(thing)[-1]
            return self.number(key, lambda: dict(function_facts(thing, "function"), **self.origin(thing)))
        return self.number(self, lambda: {"kind": "constant"})

    def origin(self, thing):
        own = getattr(thing, "__dict__", {})
        return {
            "name": getattr(thing, "__name__", ""),
            "module": str(getattr(layers_of(thing)[-1], "__module__", "")),
            "deprecated_names": list(own.get("_tf_deprecated_api_names", ())),
        }

    def class_facts(self, cls):
        constructors = [vars(base)["__init__"] for base in cls.__mro__[:-1] if "__init__" in vars(base)]
        constructors = constructors or [vars(base)["__new__"] for base in cls.__mro__[:-1] if "__new__" in vars(base)]
        parameters, hidden = None, set()
        for constructor in constructors:
            listed = parameters_of(constructor, True)
            if listed is None:
                break
            if parameters is None or all(one.startswith("*") for one in parameters):
                parameters = listed or parameters or []
            hidden |= hidden_keywords(constructor, cls) | {re.sub("=.*", "", p) for p in listed if p[0] != "*"}
            if not any(one.startswith("**") for one in listed):
                break
        members = {}
        for base in reversed(cls.__mro__):
            if is_ours(base):
                members.update(self.own_members(base))
        return dict(
            self.origin(cls),
            kind="class",
            parameters=parameters,
            hidden=sorted(hidden - {re.sub("=.*", "", one) for one in parameters or ()}),
            deprecated=is_deprecated(cls) or any(map(is_deprecated, constructors[:1])),
            bases=[self.value(base) for base in cls.__mro__[1:] if is_ours(base)],
            members=members,
        )

    def own_members(self, cls):
        if cls not in self.members:
            named = dict(vars(cls), **(cls.__members__ if isinstance(cls, enum.EnumMeta) else {}))
            named = dict(described_members(cls), **named)
            public = (name for name in named if not name.startswith("_") and not name.endswith("_FIELD_NUMBER"))
            self.members[cls] = {name: self.member(cls, named[name]) for name in public}
        return self.members[cls]

    def member(self, cls, raw):
        if inspect.isfunction(layers_of(raw)[-1]) and not inspect.isdatadescriptor(raw):
            return self.number(raw, lambda: function_facts(raw, "method", cls))
        if inspect.isdatadescriptor(raw):
            return self.number(raw, lambda: {"kind": "property", "deprecated": is_deprecated(raw)})
        return self.value(None)

    def module(self, module, path):
        """Breadth first, so that a module is judged by its shortest path."""
        root, pending = self.number(module, lambda: {"kind": "module"}), [(module, path)]
        for one, name in pending:
            children = self.objects[self.numbers[id(one)]]["children"] = {}
            for attribute, child in attributes_of(one):
                if not inspect.ismodule(child):
                    if (
                        is_ours(child)
                        or not (callable(child) or type(child).__module__ == "__future__")
                        or GENERATED_MODULE.search(one.__name__)
                        or name.endswith("flags")
                    ):
                        children[attribute] = self.value(child)
                elif self.is_public(child, name + "." + attribute, one):
                    if id(child) not in self.numbers:
                        pending.append((child, name + "." + attribute))
                    children[attribute] = self.number(child, lambda c=child: {"kind": "module", "module": c.__name__})
        return root

    def is_public(self, module, path, parent):
        name, parts = module.__name__.replace("tensorflow_core", "tensorflow"), path.split(".")
        if len(parts) > MAX_DEPTH or not name.startswith(OURS) or parts.count("compat") > 1:
            return False
        if self.root_name != "tf":
            is_inside = name.startswith(parent.__name__ + ".") or parts[-1] in ("K", "keras") or len(parts) == 2
            is_inside = is_inside or (hasattr(parent, "__path__") and name.startswith(parts[0] + "."))
            is_private = re.search(r"\.src(\.|$)", name) and not GENERATED_MODULE.search(name)
            return is_inside and not is_private and not NOT_A_MODULE.search(parts[-1]) and "tensorflow." not in name
        if parts[-1] in ("python", "core", "tools", "compiler", "pywrap_tensorflow", "tsl", "security", "include"):
            return False
        if GENERATED_MODULE.search(name) or name == "tensorflow" + path[2:] or BORROWED_MODULES.fullmatch(path):
            return True
        if "keras" in parent.__name__ and KERAS_MODULE.fullmatch(name):  # Its shortest path may be `tf.optimizers`.
            return True
        if parts[1] == "contrib":
            return name.startswith("tensorflow.contrib." + parts[2] + ".") and len(parts) <= 5
        return len(parts) == 2 or (path.startswith("tf.compat.v") and len(parts) == 4) or "keras" in parts


def described_members(cls):
    """From protobuf 4 on, a message's class does not hold its fields and constants itself."""
    descriptor = vars(cls).get("DESCRIPTOR")
    kinds = ("enum_values_by_name", "enum_types_by_name", "nested_types_by_name")
    members = {name: None for kind in kinds for name in getattr(descriptor, kind, ())}
    return dict(members, **{name: property() for name in getattr(descriptor, "fields_by_name", ())})


def attributes_of(module):
    for name in sorted(set(dir(module)) | set(getattr(module, "__all__", ()))):
        if not name.startswith("_"):
            with contextlib.suppress(Exception):  # A lazy loader whose package is absent: then so is the name.
                child = getattr(module, name)
                if inspect.ismodule(child):
                    dir(child)
                    child = getattr(module, name)  # A lazy loader has put the real module in its own place by now.
                yield name, child


def inner_modules(folder, prefix):
    for _, name, is_package in pkgutil.iter_modules([folder]):
        if not NOT_A_MODULE.search(name) and not name.startswith("__"):
            yield prefix + "." + name
            if is_package:
                yield from inner_modules(os.path.join(folder, name), prefix + "." + name)


def ops_of():
    from tensorflow.core.framework import op_def_pb2
    from tensorflow.python.framework import dtypes, op_def_registry

    def default(attr):
        which = attr.default_value.WhichOneof("value")
        if which is None:
            return ""
        value = getattr(attr.default_value, which)
        if which == "list":
            return "=" + default_of([round(f, 7) for f in value.f] or list(value.i) or list(value.s) or list(value.b))
        if which in ("type", "s", "f"):
            value = {"type": dtypes.as_dtype, "s": bytes.decode, "f": lambda f: float(f"{f:.6g}")}[which](value)
        return "=" + (default_of(value) if which in ("type", "s", "f", "i", "b") else "...")

    if hasattr(op_def_registry, "get_registered_ops"):
        definitions = op_def_registry.get_registered_ops().values()
    else:
        from tensorflow.python.framework import c_api_util

        c_api = getattr(c_api_util, "c_api", None)
        definitions = op_def_pb2.OpList.FromString(c_api.TF_GetBuffer(c_api.TF_GetAllOpList())).op
    return {
        op.name: {
            "kind": "op",
            "parameters": [one.name for one in op.input_arg] + ["*"] + [attr.name + default(attr) for attr in op.attr],
            "deprecated": op.HasField("deprecation"),
        }
        for op in definitions
    }


def prove(tf, keras):
    """Runs an op and, with a Keras, what old pins are needed for: a recurrent layer, and a round trip through HDF5."""
    total = tf.add(tf.constant(1), 2)
    assert (total.numpy() if hasattr(total, "numpy") else tf.Session().run(total)) == 3
    if keras is not None:
        model = keras.models.Sequential([keras.layers.LSTM(2, input_shape=(3, 1))])
        if not hasattr(keras, "ops"):  # Keras 3 cannot read back the loss that it writes to HDF5.
            model.compile("sgd", "mse")
        with tempfile.TemporaryDirectory() as folder:
            model.save(os.path.join(folder, "m.h5"))
            keras.models.load_model(os.path.join(folder, "m.h5"))


def snapshot(package_name):
    tf, package = importlib.import_module("tensorflow"), importlib.import_module(package_name)
    prove(tf, getattr(tf, "keras", None) if package is tf else package)
    found = {"package": package_name, "version": package.__version__, "ops": {}, "inner": []}
    if package is tf:
        found["ops"] = ops_of()
        found["build"] = dict(getattr(tf.sysconfig, "get_build_info", dict)())
        found["keras"] = getattr(sys.modules.get("keras") or getattr(tf, "keras", None), "__version__", None)
        home = os.path.dirname(os.path.dirname(importlib.import_module("tensorflow.python").__file__))
        for folder in INNER_FOLDERS:
            found["inner"] += inner_modules(os.path.join(home, folder), "tf." + folder)
        on_demand = ["tensorflow." + name for name in ON_DEMAND]
    else:
        on_demand = list(inner_modules(os.path.dirname(package.__file__), package_name))
        on_demand = [name for name in on_demand if "._" not in name and "test" not in name]
    for name in on_demand:
        with contextlib.suppress(Exception):  # Not in this release, or it needs another package.
            module = importlib.import_module(name)
            if package is tf:  # 1.15 has each module twice, and the import reaches only one of its two parents.
                *owners, last = name.split(".")[1:]
                setattr(functools.reduce(getattr, owners, tf), last, module)
    walk = Walk("tf" if package is tf else package_name)
    found["root"] = walk.module(package, walk.root_name)
    found["objects"] = walk.objects
    return found


if __name__ == "__main__":
    del sys.path[0]
    warnings.simplefilter("ignore")
    result = snapshot(sys.argv[1])
    with open(sys.argv[2], "w") as output:
        json.dump(result, output, default=str)
