import pickle
import random

import pytest
from samples import WHEEL, code

from tfindex.making.extract.op_docs import read_wrapper_doc
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.module import extract_python
from tfindex.making.link.checks import check_row
from tfindex.making.link.python.program import PythonProgram


def test_definitions():
    facts = extract_python(
        code(
            '''
            class A(b.B, metaclass=M):
                @decorated
                async def go(self, a: int = 1,  # why
                             *rest, key={"x": 1}) -> None:
                    """Goes\\tfar.

                    More.
                    """
                    def inner(): pass
            LIMIT = 3
            '''
        )
    )
    assert [(d.kind, d.qualified_name, d.line) for d in facts.definitions[1:]] == [
        ("class", "A", 1),
        ("method", "A.go", 3),
        ("function", "A.go.<locals>.inner", 9),
        ("constant", "LIMIT", 10),
    ]
    assert facts.definitions[2].signature == 'go(self, a: int = 1, *rest, key={"x": 1}) -> None'
    assert facts.definitions[2].doc == "Goes    far.\n\nMore."


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('raise ValueError(f"Got {x!r} " "and {{more}}")', "Got {x} and {{more}}"),
        ('raise ValueError("%s is not %d%%" % (x, n))', "{x} is not {n}%"),
        ('raise ValueError("{} or {key}".format(x, key=y))', "{x} or {y}"),
        ('raise ValueError("Bad: " + str(x))', "Bad: {str(x)}"),
        ('prefix = f"Input {x} is"; raise TypeError(f"{prefix} wrong")', "Input {x} is wrong"),
        ("raise ValueError(_NOTICE % x)", "Too late for {x}"),
    ],
)
def test_raises(body, message):
    (check,) = extract_python(f'_NOTICE = "Too late for %s"\ndef f(x):\n  if not x.ok:\n    {body}'.encode()).checks
    row = check_row(1, check, 1, "a.py")
    assert (row.condition, row.message, row.line) == ("x.ok", message, 4)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from .b import real as name", "real"),
        ("from p.b import *\nname = real", "real"),
        ("from p import b\nname = export('x')(b.real)", "real"),
        ("def name(): pass\nname = wrap(name)", "name"),
        ("try:\n  from absent import name\nexcept ImportError:\n  from p.b import real as name", "real"),
        ("from p.b import real as name\nif TYPE_CHECKING:\n  def name(): pass", "real"),
        ("from p.b import real\ndef make(f):\n  def made(): pass\n  return made\nname = make(real)", "made"),
        (
            "from p.b import real\ndef deco(f):\n  @wraps(f)\n  def made(): pass\n  return made\nname = deco(real)",
            "real",
        ),
        ("b = LazyLoader('b', globals(), 'p.b')\nname = b.real", "real"),
        ("where = 'p.'\nb = _LazyLoader('b', globals(), where + 'b')\nname = b.real", "real"),
        ("class A:\n  def m(self): pass\nclass B(A): pass\nname = B.m", "m"),
        ("from p.a import other as name\nfrom p.a import name as other", None),
    ],
)
def test_names_lead_to_their_definitions(source, expected):
    files = {"p/__init__.py": "", "p/a.py": source, "p/b.py": "def real(): pass"}
    program = PythonProgram({path: extract_python(text.encode()) for path, text in files.items()}, legacy_keras=False)
    found = program.attribute("p.a", "name")
    assert (found and program.definitions[found.id].name) == expected


def test_a_wrappers_docstring_gives_descriptions_without_the_generated_phrases():
    doc = read_wrapper_doc(
        "Adds.\n\nSlowly.\n\nArgs:\n"
        "  a: A `Tensor`. Must be one of the following types: `half`.\n    The first.\n  b: A `Tensor`.\n"
    )
    assert (doc.summary, doc.description, doc.parts) == ("Adds.", "Slowly.", {"a": "The first."})


def test_damaged_files_never_raise_and_keep_their_lines_in_range():
    rng = random.Random(4)
    for _ in range(600):
        data = bytearray(code(rng.choice(list(WHEEL.values()))))
        for _ in range(rng.randint(1, 6)):
            start = rng.randrange(len(data) + 1)
            data[start : start + rng.randrange(12)] = rng.choice(
                [b"", b"(", b")", b"@", b"\n", b'"', b"%", b"\xff", b"=", b"{"]
            )
        facts = extract_python(bytes(data))
        assert all(1 <= one.line <= data.count(b"\n") + 1 for one in [*facts.definitions, *facts.checks])


def steps_of(source, position=0):
    return extract_python(source.encode()).definitions[position].steps


def test_a_string_is_a_step_with_its_plain_value():
    path = "folder/" * 20 + "model.h5"
    steps = steps_of(f"f(None, 'None', '', {path!r}, {path * 2!r}, f'{{a}}')")
    assert [(step.kind, step.text) for step in steps if step.kind in kinds.CONSTANTS] == [
        (kinds.LITERAL, "None"),
        (kinds.STRING, "None"),
        (kinds.STRING, ""),
        (kinds.STRING, path),
        (kinds.SOME_STRING, ""),
    ]


def test_an_import_has_its_module_and_its_member_apart():
    steps = steps_of("import a.b as c\nfrom d.e import f\nfrom g import *")
    imports = [(step.text, step.member) for step in steps if step.kind == kinds.IMPORT]
    assert imports == [("a.b", ""), ("d.e", ""), ("d.e", "f"), ("g", ""), ("g", "*")]


def test_an_inner_function_leads_to_the_step_of_an_outer_variable():
    source = "def f(pair):\n  a, b = pair\n  def g(): return b"
    (outer,) = [step for step in steps_of(source, 2) if step.kind == kinds.OUTER]
    element = steps_of(source, outer.definition)[outer.position]
    assert (element.kind, element.position) == (kinds.ELEMENT, 1)


def test_steps_come_off_the_shelf_with_their_names():
    steps = steps_of("a.b(c)")
    assert [step._asdict() for step in pickle.loads(pickle.dumps(steps))] == [step._asdict() for step in steps]
