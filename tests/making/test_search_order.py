"""What the op search finds for one function depends on no other, nor on who searches it."""

import random
from pathlib import Path

import pytest
from samples import WHEEL, code, rows_of, write_files

import tfindex
from tfindex.making.extract.python.module import extract_python
from tfindex.making.link.python.linker import PythonInputs, PythonLinker, TensorFlowLinkState
from tfindex.making.link.python.program import PythonProgram
from tfindex.making.pipeline.python_jobs import STARTS_IN_A_BATCH
from tfindex.making.pipeline.python_linking import WORTH_HELPING

HEAD = "from tensorflow.python.ops.gen_blend_ops import blend, fold\n"
EITHER = "def either(x, how):\n  if how == 'blend': return blend(x, x)\n  return fold(x)\n"


def link_of(library, own=None, version="9.1.0"):
    given = PythonInputs(
        facts={path: extract_python(data) for path, data in library.items()},
        own_facts={"mine.py": extract_python(own.encode())} if own else {},
        beneath=TensorFlowLinkState(),
        legacy_keras=False,
        version=version,
        own_ops=set(),
        file_ids={path: number for number, path in enumerate([*library, "mine.py"], 1)},
        bound=[],
        extension_modules=[],
    )
    link = PythonLinker(given)
    for rows in link.code_rows():
        list(rows)
    return link, link.plan()


def found_in(source, choose=list):
    """For each of the file's functions that `choose` gives, all that is found, in the order of the search."""
    wrappers = "tensorflow/python/ops/gen_blend_ops.py"
    link, plan = link_of({wrappers: code(WHEEL[wrappers])}, HEAD + source)
    names = {symbol_id: link.program.definitions[symbol_id].qualified_name for symbol_id in link.ids}
    starts = choose([start for start in plan.starts if start.entry_id in names])
    return {names[reached.entry_id]: reached for reached in link.search(plan, starts)}


def usual_ops(reached):
    return {way.op for way in reached.ways if not way.unusual}


def shuffler(seed):
    return lambda starts: random.Random(seed).sample(starts, len(starts))


def test_the_last_of_many_callers_is_followed_as_well_as_the_first():
    callers = "".join(f"def other{number}(x): return either(x, 'way {number}')\n" for number in range(100))
    found = found_in(EITHER + callers + "def last(x): return either(x, 'blend')")
    assert (usual_ops(found["other99"]), usual_ops(found["last"])) == ({"Fold"}, {"Blend"})


def test_a_value_is_known_through_any_number_of_steps():
    chain = "".join(f"def pass{number}(x, how): return pass{number + 1}(x, how)\n" for number in range(300))
    ends = "def pass300(x, how): return how\ndef main(x): return either(x, pass0(x, 'blend'))"
    alone = found_in(EITHER + chain + ends, lambda starts: starts[-1:])
    assert usual_ops(alone["main"]) == {"Blend"}


def test_a_function_that_calls_itself_keeps_its_other_results():
    source = "def deep(x, n):\n  if n: return deep(x, n)\n  return fold(x)\ndef main(x, n): return deep(x, n) @ 2"
    assert usual_ops(found_in(source)["main"]) == {"Fold", "MatMul"}


def test_calls_that_wrap_their_argument_without_end():
    source = """
        def wrap(x, fn, *more):
          def inner(): return fn(x)
          return wrap(fold(x), inner, *more, more) or wrap(x, inner, [more])
        def main(x): return either(wrap(x, fold), 'blend')
        """
    assert usual_ops(found_in(EITHER + code(source).decode())["main"]) == {"Blend", "Fold"}


@pytest.mark.slow
def test_calls_that_fan_out_past_the_budget_leave_the_others_alone():
    names = [f"a{number}" for number in range(30)]

    def call(level, value):
        return f"fan{level + 1}(x, {', '.join([*names[:level], value, *names[level + 1 :]])})"

    head = f"(x, {', '.join(names)})"
    fan = "".join(f"def fan{n}{head}: return blend({call(n, '1')}, {call(n, '2')})\n" for n in range(len(names)))
    found = found_in(f"{fan}def fan{len(names)}{head}: return x\n{EITHER}def last(x): return either(x, 'fold')")
    assert (usual_ops(found["fan0"]), usual_ops(found["last"])) == ({"Blend"}, {"Fold"})


def test_many_constants_that_do_not_multiply_are_all_followed_in_any_order():
    def caller(name):
        return f"def {name}(x):\n" + "".join(f"  passing(x, '{name} {number}')\n" for number in range(800))

    source = f"{EITHER}def passing(x, how): return either(x, how)\n{caller('a')}{caller('b')}def top(x): a(x), b(x)"
    last, first = found_in(source)["top"], found_in(source, lambda starts: starts[::-1])["top"]
    assert (first, usual_ops(first)) == (last, {"Fold"})


def test_a_constructor_that_calls_itself_many_times():
    source = "class A:\n  def __init__(self):\n    self.how = 'blend'\n" + "    self.__init__()\n" * 5
    source += "  def __call__(self, x): return either(x, self.how)\ndef main(x): return A()(x)"
    assert usual_ops(found_in(EITHER + source)["main"]) == {"Blend"}


def test_modules_that_all_import_everything_from_one_another():
    stars = "".join(f"from m{number} import *\n" for number in range(20))
    files = {f"m{number}.py": extract_python(f"{stars}def f{number}(): pass".encode()) for number in range(20)}
    program = PythonProgram(files, legacy_keras=False)
    assert (program.attribute("m0", "len"), program.definitions[program.attribute("m0", "f7").id].name) == (None, "f7")


def test_a_long_chain_of_imports_ends_at_the_same_place_whatever_was_asked_before():
    files = {f"m{number}.py": extract_python(f"from m{number - 1} import f".encode()) for number in range(1, 81)}
    files["m0.py"] = extract_python(b"def f(): pass")
    modules = [f"m{number}" for number in range(81)]
    warm = PythonProgram(files, legacy_keras=False)
    alone = [PythonProgram(files, legacy_keras=False).attribute(module, "f") for module in modules]
    assert [warm.attribute(module, "f") for module in modules] == alone
    assert (alone[40], alone[80]) == (alone[0], None)


def tangled_program(chance):
    """Functions and attributes whose values wait for one another, and decide which op runs."""

    def value(depth=0):
        other = chance.randrange(8)
        plain = ["x", "None", "'blend'", "how", "fold(x)", f"Box().held{other}", f"Box().get{other}(x, how)"]
        if depth > 1 or chance.random() < 0.4:
            return chance.choice(plain)
        first, second = value(depth + 1), value(depth + 1)
        calls = [f"f{other}({first}, {second})", f"f{other}(x, how)", f"either({first}, {second})"]
        return chance.choice([*calls, f"({first} or {second})", f"({first} + {second})"])

    lines = [EITHER, "class Box:", "  def __init__(self, x=None, how='blend'):"]
    lines += [f"    self.held{number} = {value()}" for number in range(8)]
    lines += [f"  def get{number}(self, x, how): return {value()}" for number in range(8)]
    lines += [f"def f{n}(x, how):\n  if {value()}: return {value()}\n  return {value()}" for n in range(8)]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(25))
def test_any_order_of_a_tangled_program_gives_the_same(seed):
    source = tangled_program(random.Random(seed))
    in_order = found_in(source)
    assert any(reached.ways for reached in in_order.values())
    assert found_in(source, lambda starts: starts[::-1]) == found_in(source, shuffler(seed)) == in_order
    (name, alone), *_ = found_in(source, lambda starts: shuffler(seed)(starts)[:1]).items()
    assert alone == in_order[name]


@pytest.mark.slow
def test_any_number_of_workers_gives_the_same_rows(world):
    count = 6 * WORTH_HELPING * STARTS_IN_A_BATCH
    callers = "".join(
        f"def f{n}(x): return either(f{(n + 1) % count}(x) if n else x, 'way {n}')\n" for n in range(count)
    )
    write_files(world.folder / "mine", {"many.py": HEAD + EITHER + callers})
    built = []
    for jobs in ("1", "3"):
        assert world.build("--extra", world.folder / "mine", "--force", "--jobs", jobs).returncode == 0
        built.append(rows_of(world.db))
    assert built[0] == built[1]
    with tfindex.open_index(world.db) as index:
        assert "Fold" in str(index.query(f"many.f{count - 1}"))


@pytest.mark.slow
def test_the_real_entries_shuffled_give_the_rows_of_the_index(wheel):
    def rows(query):
        return [tuple(row) for row in wheel.sql(query).rows]

    files = rows("SELECT path, full_path FROM files WHERE language = 'python' AND origin = 'wheel' ORDER BY _id")
    library = {path: Path(full_path).read_bytes() for path, full_path in files}
    link, plan = link_of(library, version=wheel.info().tensorflow_version)
    (ops, _, _, passages, _), _ = link.op_rows(plan, link.search(plan, shuffler(2027)(plan.starts)))
    of_the_library = f"WHERE entry <= {max(link.ids)}"
    assert list(ops) == rows(f"SELECT * FROM _entry_ops {of_the_library} ORDER BY rowid")
    assert passages == rows(f"SELECT * FROM _passages {of_the_library} ORDER BY rowid")
