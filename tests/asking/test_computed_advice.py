"""Each computed rule of `explain` gets a typed message, and must put its values in the right places.

In `typed_errors/`, a `#` line names a case. Then come pairs of lines:

    [the user's line @@ [a library's file @@ ...]] message
        rule | words that it says | !words that it does not say

The rule `-` means that none speaks. Words that end in `$` end the cure.
"""

from pathlib import Path

import pytest

from tfindex.asking.query.explain.advice.computed.everything import computed_advice
from tfindex.asking.query.explain.explanation import _case
from tfindex.asking.query.explain.paste import errors_in

FOLDER = Path(__file__).parent / "typed_errors"


def cases_in(*names):
    for name in names:
        for section in f"\n{(FOLDER / name).read_text(encoding='utf-8')}".split("\n# ")[1:]:
            title, *lines = filter(None, section.splitlines())
            yield pytest.param(list(zip(lines[::2], lines[1::2], strict=True)), id=title)


def paste_of(row):
    *frames, message = row.replace("\\n", "\n").split(" @@ ")
    if not frames:
        return message
    below = "".join(f'  File "/env/site-packages/{path}", line 5, in __init__\n' for path in frames[1:])
    return f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    {frames[0]}\n{below}{message}'


def advice_on(index, paste, installed=None):
    return [advice for advice, _ in computed_advice(_case(index._reader, next(errors_in(paste)), installed))]


def words_of(advice):
    parts = [advice.problem, f"{advice.cure}$", f"doubt={advice.doubt}", f"ops={advice.ops}", f"clues={advice.clues:d}"]
    return " ".join([*parts, *(f"{key}: {value};" for key, value in advice.details.items()), *advice.commands])


def faults(index, rows):
    for row, wanted in rows:
        rule, *phrases = wanted.strip().split(" | ")
        found = advice_on(index, paste_of(row))
        rules, said = " ".join(sorted({one.rule for one in found})) or "-", " ".join(map(words_of, found))
        wrong = [one for one in phrases if (one.removeprefix("!") in said) == one.startswith("!")]
        if rules != rule or wrong:
            yield f"{row}\n  wanted {rule} {wrong}\n  got {rules}: {said}\n"


@pytest.mark.parametrize("rows", list(cases_in("operands.txt", "inputs.txt", "axes_and_dtypes.txt", "setup.txt")))
def test_the_values_of_a_message_decide_the_rule_and_its_words(small, rows):
    found = "".join(faults(small, rows))
    assert not found, found


@pytest.mark.parametrize("rows", list(cases_in("names.txt")))
def test_the_index_and_the_history_decide_the_advice_on_a_name(wheel, rows):
    found = "".join(faults(wheel, rows))
    assert not found, found


HDF5, ZIP, EMPTY_ZIP = b"\x89HDF\r\n\x1a\n", b"PK\x03\x04", b"PK\x05\x06" + bytes(18)


@pytest.mark.parametrize(
    ("name", "content", "call", "rule", "words"),
    [
        ("m.h5", b"", "load", "file-is-no-model", "m.h5 is empty"),
        ("m.h5", b" <!DOCTYPE html>", "load", "file-is-no-model", "m.h5 is a web page"),
        ("m.keras", ZIP, "load", "file-is-no-model", "m.keras is incomplete"),
        ("m.h5", HDF5, "tf.saved_model.load", "file-is-no-saved-model", "m.h5 is a Keras file"),
        ("m.keras", HDF5, "load", "file-has-other-ending", "Rename it to m.h5,"),
        ("m.hdf5", ZIP + EMPTY_ZIP, "load", "file-has-other-ending", "Rename it to m.keras,"),
        ("m.h5", HDF5, "load", None, ""),
        ("m.keras", ZIP + EMPTY_ZIP, "load", None, ""),
        ("modle.h5", None, "load", "file-absent", "That folder has model.h5."),
        ("ckpt-8", None, "load", "file-absent", "That folder has ckpt-7."),
        ("notes.text", None, "load", "file-absent", "Write the path relative"),
        ("ckpt-7", None, "load", None, ""),
        ("../m.h5", None, "load", None, ""),
    ],
)
def test_the_start_of_a_models_file_tells_what_is_wrong(small, tmp_path, monkeypatch, name, content, call, rule, words):
    monkeypatch.chdir(tmp_path)
    code = f'{call}("{name}")'
    for file in ("a.py", "model.h5", "ckpt-7.index", "notes.txt"):
        Path(file).write_text(code)
    if content is not None:
        Path(name).write_bytes(content)
    named = advice_on(small, paste_of(f"{code} @@ OSError: No file or directory found at {name}"))
    assert [(one.rule, one.clues, words in words_of(one)) for one in named] == ([(rule, 2, True)] if rule else [])
    unnamed = advice_on(small, paste_of(f"{code} @@ OSError: Unable to open file (file signature not found)"))
    assert unnamed == ([] if content is None else named)
