"""What `query` lists for a layer, a loss or an optimizer, against the ops that it really runs."""

from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share


def measure(subject: Subject) -> Iterator[Figure]:
    traced = subject.truth(OWN_TRUTH / "keras_ops.py")
    answers = {name: subject.index.query(name) for name in traced}
    featured = {name: answer.op.name for name, answer in answers.items() if answer.op}
    yield share("Keras classes for which one op's kernels are shown", len(traced), sorted(traced.keys() - featured))
    wrong = [f"{name}: {op}" for name, op in featured.items() if op not in traced[name]]
    yield share("of those ops, the ones that run", len(featured), wrong)
    listed = {name: [run.op for run in answer.ops_run if run.usual] for name, answer in answers.items()}
    first = [(name, op) for name in traced for op in listed[name][:5]]
    idle = [f"{name}: {op}" for name, op in first if op not in traced[name]]
    yield share("of the first five ops, those that run", len(first), idle)
    realistic = subject.truth(OWN_TRUTH / "keras_layers.py")
    first = [(name, op) for name in realistic for op in _first_ops(subject, name)]
    idle = [f"{name}: {op}" for name, op in first if op not in realistic[name]]
    yield share(f"the same for {len(realistic)} layers with the arguments of real models", len(first), idle)
    ran = [(name, op) for name, ops in traced.items() for op in ops]
    yield share("of the ops that run, those listed", len(ran), [f"{n}: {op}" for n, op in ran if op not in listed[n]])


def _first_ops(subject: Subject, name: str) -> list[str]:
    """Dropout runs nothing by default, so its answer shows the ops of training."""
    usual = [run.op for run in subject.index.query(name).ops_run]
    return (usual or [run.op for run in subject.index.query(name, all=True).ops_run if run.observed])[:5]
