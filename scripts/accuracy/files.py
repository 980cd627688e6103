"""The files that `query` names for each op and its kernel, against what the compiled libraries show."""

from collections.abc import Iterator
from posixpath import basename

from subject import OWN_TRUTH, Figure, Subject, share


def measure(subject: Subject) -> Iterator[Figure]:
    truth = subject.truth(OWN_TRUTH / "compiled_files.py")
    names = [name for (name,) in subject.rows("SELECT name FROM ops WHERE in_runtime")]
    ops = {name: _op(subject, name) for name in names}
    yield share("ops whose file the libraries tell", len(names), sorted(ops.keys() - truth["ops"]))
    told = {name: op.location and basename(op.location.path) for name, op in ops.items() if name in truth["ops"]}
    misses = [f"{name}: {file}, not {truth['ops'][name]}" for name, file in told.items() if file != truth["ops"][name]]
    yield share("ops whose answer names the right REGISTER_OP file", len(told), misses)
    named = [miss for miss in misses if ": None," not in miss]
    yield share("of the files that are named, those that are right", sum(map(bool, told.values())), named)

    groups = {name: next((one for one in op.kernels if one.device == "CPU"), None) for name, op in ops.items()}
    faults = {name: _fault(group, truth["methods"]) for name, group in groups.items() if group}
    misses = [f"{name}: {fault}" for name, fault in faults.items() if fault]
    yield share("ops with a CPU kernel whose answer names the right file of its method", len(faults), misses)


def _op(subject: Subject, name: str):
    """A few are also the names of classes."""
    answers = (subject.index.query(spelling).op for spelling in (name, f"tf.raw_ops.{name}"))
    return next(op for op in answers if op and op.name == name)


def _fault(group, methods) -> str | None:
    method = group.method
    if method is None:
        return f"no method for {(group.class_name or '').partition('<')[0]}"
    if method.kind == "function":  # The C API registers it, in its own file.
        return None if method.location.path in [place.path for place in group.registered] else "another file"
    *_, owner, name = method.name.split("::")
    own_class = (group.class_name or "").partition("<")[0].rpartition("::")[2]
    if owner != own_class and f"{own_class}::{name}" in methods and own_class in method.location.path:
        return f"{own_class} has its own {name}"
    if (compiled := methods.get(f"{owner}::{name}")) is None:
        return f"{owner}::{name} is not in the libraries"
    path = method.location.path
    # A header leaves no name of its own where the method has no check.
    has_checks = any("/core/kernels/" in other for other in compiled["named"])
    is_read_in_a_header = path.endswith(".h") and method.location.line is not None and not has_checks
    if path in compiled["named"] or basename(path) in compiled["objects"] or is_read_in_a_header:
        return None
    return f"{owner}::{name} in {path}, not {compiled['named'] or compiled['objects']}"
