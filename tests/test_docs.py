import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tfindex.common.history.installing import this_platform

ROOT = Path(__file__).parents[1]
PAGES = runpy.run_path(str(ROOT / "scripts/write_docs.py"))["PAGES"]
QUERIES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(encoding="utf-8"), re.DOTALL)
MANUAL = "\n".join((ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/guide.md"))
SCRIPTS = {found[2]: found[1] for found in re.finditer(r"```python\n(# (\w+\.py)\n.*?)```", MANUAL, re.DOTALL)}
EXAMPLES = re.findall(r"^\$ (.+)\n((?:(?!\$ |```).*\n)*)", MANUAL, re.MULTILINE)
# What differs from one installation to the next, and what the page leaves out.
ANYTHING = re.compile(r"\.\.\.|<source>|<site-packages>|(?<=:)\d+|(?<=line )\d+|2\.21[.0*]*")


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_up_to_date(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "run scripts/write_docs.py"


def test_the_guide_shows_every_command():
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    commands = re.findall(r"^## (\w+)", PAGES["commands.md"](), re.MULTILINE)
    assert len(commands) > 10
    assert [command for command in commands if f"tfindex {command}" not in guide] == []


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_the_documented_queries_find_something(wheel, small, query):
    assert list(wheel.sql(query, other=small.path).rows) or list(small.sql(query).rows)


def check_example(command, shown, folder):
    for name, script in SCRIPTS.items():
        (folder / name).write_text(script, encoding="utf-8")
    how = {"cwd": folder, "encoding": "utf-8", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    how["env"] = os.environ | {"PYTHONIOENCODING": "utf-8"}
    piped, _, own = command.rpartition("tfindex ")
    fed = subprocess.run([sys.executable, piped.split()[1]], **how).stdout if piped else ""
    how["env"]["TF_ENABLE_ONEDNN_OPTS"] = str(int("_Mkl" in shown))
    printed = subprocess.run([sys.executable, "-m", "tfindex", *shlex.split(own)], input=fed, **how).stdout
    rest = " ".join(printed.replace("\\", "/").split())
    for piece in (" ".join(piece.split()) for piece in ANYTHING.split(shown)):
        assert piece in rest, printed
        rest = rest[rest.index(piece) + len(piece) :]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "shown"), [one for one in EXAMPLES if "<source>" not in one[1]], ids=lambda x: x[:40]
)
def test_an_example_prints_what_the_page_shows(wheel, request, tmp_path, command, shown):
    if "_Mkl" in shown:
        request.getfixturevalue("with_onednn")
    if "GPU" in command + shown:
        request.getfixturevalue("with_gpu_kernels")
    if "1.15" in shown and command.startswith(("tfindex run", "tfindex check")) and "arm" in this_platform():
        pytest.skip("TensorFlow 1 has no wheel for Arm")
    check_example(command, shown, tmp_path)


@pytest.mark.parametrize(("command", "shown"), [one for one in EXAMPLES if "<source>" in one[1]], ids=lambda x: x[:40])
def test_an_example_of_the_sources_prints_what_the_page_shows(full, tmp_path, command, shown):
    check_example(command, shown, tmp_path)


def test_the_guides_python_runs(wheel, with_gpu_kernels, capsys):
    exec(re.search(r"```python\n(import tfindex.*?)```", MANUAL, re.DOTALL)[1])
    assert capsys.readouterr().out.startswith("False")
