"""Goes from a kernel's class to the method that computes it, the op's own logic, and its functor."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.extract.cpp.facts import Call
from tfindex.extract.cpp.text import split_template
from tfindex.link.cpp.program import Instance, Placed, Program, comparable, last_name

ENTRY_METHODS = ("Compile", "ComputeAsync", "Compute")
# Their entry methods only dispatch, and every kernel derives from one of them.
FRAMEWORK_CLASSES = frozenset({"OpKernel", "AsyncOpKernel", "XlaOpKernel"})
# How the methods begin in which a subclass puts its own logic, the likeliest first.
LOGIC_PREFIXES = (
    *(
        "MakeDataset",
        "Comput",
        "Operate",
        "DoCompute",
        "DoWork",
        "Do",
        "Build",
        "Create",
        "Invoke",
        "Generate",
    ),
    *("Run", "Apply", "Launch", "Reduce", "Combine", "Compile", "Make"),
)
FUNCTOR_NAME = re.compile(r"Functor|^Launch")
# Functors that kernels of every kind use on the side.
SIDE_FUNCTORS = re.compile(
    r"^(Set(Zero|One|Nan)|Fill|DenseUpdate|Transform|NHWC|NCHW|PadInput|Cast|Reverse)\w*"
)


class Implementation(NamedTuple):
    cls: Placed | None = None
    method: Placed | None = None
    logic: Placed | None = None
    functor: Placed | None = None
    cuda: tuple[str, int] | None = None
    code: tuple[Placed, ...] = ()  # All the methods that are the kernel's own, for finding its checks.


class Implementations:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._known: dict[tuple[str, str | None, bool], Implementation] = {}
        self._calls: dict[str, dict[int, list[Call]]] = {}
        self._cuda_files: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for path, facts in program.facts.items():
            for name, line in facts.gpu_mentions.items():
                self._cuda_files[name].append((path, line))

    def of(self, class_name: str, path: str | None, on_gpu: bool) -> Implementation:
        """`path` is the registering file; None if only the runtime knows the kernel."""
        key = class_name, path, on_gpu
        if key not in self._known:
            self._known[key] = self._find(class_name, path, on_gpu)
        return self._known[key]

    def _find(self, class_name: str, path: str | None, on_gpu: bool) -> Implementation:
        program = self.program
        start = program.instance(class_name, path) if path else self._only_class(class_name)
        if start is None:  # The C API registers a function.
            function = next((f for f in program.functions.get(class_name, ()) if f.path == path), None)
            return Implementation(method=function, code=(function,) if function else ())
        path = path or start.cls.path
        lineage = [i for i in program.lineage(start, path) if i.cls.symbol.name not in FRAMEWORK_CLASSES]
        cls = next((i.cls for i in lineage if i.cls.symbol.kind != "alias"), start.cls)
        methods = [self._methods(instance) for instance in lineage]
        entries = (
            (depth, own[name]) for depth, own in enumerate(methods) for name in ENTRY_METHODS if name in own
        )
        depth, method = next(entries, (0, None))
        logic = _own_logic(methods[:depth])
        functor = self._functor(lineage, [m for m in (logic, method) if m], methods, path)
        code = [m for own in methods for m in own.values()] + program.nested_methods(cls)
        code += self._methods(functor).values() if functor else []
        cuda = self._cuda_file(functor, lineage) if functor and on_gpu else None
        return Implementation(cls, method, logic, functor and functor.cls, cuda, tuple(code))

    def _only_class(self, class_name: str) -> Instance | None:
        """With no registering file, a name is trusted only if one kernel class of that shape has it."""
        name, arguments = split_template(class_name)
        classes = [
            c
            for c in self.program.types.get(last_name(name), ())
            if len(c.symbol.parameters) >= len(arguments) or c.symbol.specialization
            if bool(c.symbol.parameters) == bool(arguments)
            if {"OpKernel"}
            == {i.cls.symbol.name for i in self.program.lineage(Instance(c, {}), c.path)}
            & {"OpKernel", "XlaOpKernel"}
        ]
        exact = [c for c in classes if len(c.symbol.parameters) == len(arguments)]
        classes = exact if len({c.path for c in classes}) > 1 else classes
        return (
            self.program.best_fit(classes, arguments, None) if len({c.path for c in classes}) == 1 else None
        )

    def _methods(self, instance: Instance) -> dict[str, Placed]:
        """Of a method's explicit specialisations, the one for these template arguments."""
        arguments = tuple(instance.arguments.get(name, name) for name in instance.cls.symbol.parameters)
        return {
            name: fit.cls
            if len(found) > 1 and (fit := self.program.best_fit(found, arguments, None))
            else found[0]
            for name, found in self.program.methods(instance.cls).items()
        }

    def _functor(
        self, lineage: list[Instance], main: list[Placed], methods: list[dict[str, Placed]], path: str
    ) -> Instance | None:
        for spelling, where in self._functor_spellings(lineage, main, methods, path):
            found = self.program.instance(spelling, where) or self.program.instance(spelling, path)
            if found is None or any(found.cls.id == instance.cls.id for instance in lineage):
                continue
            symbol = found.cls.symbol
            if last_name(symbol.scope) == "functor" or FUNCTOR_NAME.search(symbol.name):
                own_words = SIDE_FUNCTORS.match(symbol.name)
                if not own_words or own_words[1] in lineage[0].cls.symbol.name:
                    return found
        return None

    def _functor_spellings(
        self, lineage: list[Instance], main: list[Placed], methods: list[dict[str, Placed]], path: str
    ) -> Iterator[tuple[str, str]]:
        """The class's template arguments, then its fields, then what its methods name."""
        for instance in lineage:
            yield from (
                (argument, path)
                for argument in instance.arguments.values()
                if "Device" not in argument or "<" in argument
            )
        for instance in lineage:
            yield from (
                (instance.filled(member), instance.cls.path) for member in instance.cls.symbol.members
            )
        spelled = " ".join(a for i in lineage for a in (*i.arguments.values(), *i.cls.symbol.specialization))
        device = "GPUDevice" if "GPUDevice" in comparable(spelled) else "CPUDevice"
        for method in [*main, *(m for own in methods for m in own.values())]:
            for call in self._calls_of(method):
                name = call.qualifier if call.qualifier[:1].isupper() else call.name
                if name in self.program.types and not call.qualifier.startswith("."):
                    yield f"{'functor::' * (call.qualifier == 'functor')}{name}<{device}>", method.path

    def _calls_of(self, method: Placed) -> list[Call]:
        if method.path not in self._calls:
            self._calls[method.path] = calls = defaultdict(list)
            for call in self.program.facts[method.path].calls:
                calls[self.program.first_ids[method.path] + call.caller].append(call)
        return self._calls[method.path].get(method.id, [])

    def _cuda_file(self, functor: Instance, lineage: list[Instance]) -> tuple[str, int] | None:
        if any("CPUDevice" in comparable(value) for value in lineage[0].arguments.values()):
            return None  # Registered for the GPU, but run on the host.
        sees, home = self.program.includes.sees, functor.cls.path
        files = self._cuda_files.get(functor.cls.symbol.name, [])
        declarers = [c.path for c in self.program.types[functor.cls.symbol.name] if sees(home, c.path)]
        related = [place for place in files if any(sees(place[0], declarer) for declarer in declarers)]
        return min(
            related, key=lambda place: (not place[0].endswith(".h"), len(place[0]), place), default=None
        )


def _own_logic(subclasses: list[dict[str, Placed]]) -> Placed | None:
    for own in subclasses:
        for prefix in LOGIC_PREFIXES:
            for name, method in own.items():
                if name.startswith(prefix) and name != last_name(method.symbol.scope):
                    return method
    return None
