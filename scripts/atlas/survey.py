"""Which of TensorFlow's files each release's Linux wheel shows that it was made from. It needs `readelf`."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LINUX = ("manylinux1", "manylinux2010", "manylinux2014", "manylinux_2_17", "manylinux_2_27", "manylinux_2_28")
LIBRARY = re.compile(r"\.so(\.\d)?$")
FILE_SYMBOL = re.compile(rb" FILE +LOCAL +DEFAULT +ABS (?:\S*/)?(\S+)")
# What `__FILE__` left. XLA and TSL have been compiled under several roots.
PATH = re.compile(rb"\0(?:\./)?((?:tensorflow|xla|external/(?:local_)?xla(?:\+|~)?/xla)/[\w/.-]+\.(?:cc|h))(?=\0)")
HEADER = re.compile(r"/include/(?:tensorflow_core|tensorflow)/(.+\.h)$")


class Survey(NamedTuple):
    objects: set[str]  # The names of the compiled files, with no folder.
    paths: set[str]  # The files that the code itself names, and the headers that ship.


def survey_of(release, work):
    """Kept in `work`, since a wheel has up to 600 MB."""
    kept = work / f"files-{release.version}.json"
    if not kept.exists():
        with TemporaryDirectory(dir=work) as scratch:
            found = _read(_download(release, Path(scratch)), Path(scratch))
        kept.write_text(json.dumps([sorted(found.objects), sorted(found.paths)]))
    objects, paths = json.loads(kept.read_text())
    return Survey(set(objects), set(paths))


def _download(release, folder):
    abi = f"cp{release.python.replace('.', '')}"
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-cache-dir", "--only-binary=:all:"]
    command += ["--python-version", release.python, f"--abi={abi}", f"--abi={abi}m", "-d", folder]
    command += [f"--platform={tag}_x86_64" for tag in LINUX]
    subprocess.run([*command, f"tensorflow=={release.version}"], check=True)
    return next(folder.glob("*.whl"))


def _read(wheel, folder):
    found = Survey(set(), set())
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if header := HEADER.search(name):
                found.paths.add(f"tensorflow/{header[1]}")
            elif LIBRARY.search(name):
                library = Path(archive.extract(name, folder))
                symbols = subprocess.run(["readelf", "-sW", library], capture_output=True, check=False).stdout
                found.objects.update(name.decode() for name in FILE_SYMBOL.findall(symbols))
                found.paths.update(_in_the_repository(path.decode()) for path in PATH.findall(library.read_bytes()))
                library.unlink()
    return found


def _in_the_repository(path):
    in_xla = path.rpartition("xla/xla/")[2].removeprefix("xla/")
    return path if path.startswith("tensorflow/") else f"third_party/xla/xla/{in_xla}"
