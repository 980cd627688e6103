"""A quick part of scripts/accuracy, on the installed wheel, so that no change of ranking loses accuracy unnoticed."""

import importlib
import platform
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
# The least share for each figure whose title starts so: about two points under what a wheel alone gives.
FLOORS = {
    "ops_run": {"functions with the working op first": 0.91, "of the ops that those calls run": 0.88},
    "keras_ops": {"Keras classes": 0.28, "of those ops": 0.97, "of the first five": 0.97, "the same for": 0.92},
    "verdicts": {"calls decided": 0.67, "verdicts that are right": 0.99},
    "gradients": {"functions that are said": 0.59, "of those statements": 1.0},
    "python_calls": {"traced Python calls": 0.92, "certain Python links": 0.98},
    "names": {"functions and classes": 0.999, "class members": 0.999, "docstrings of": 0.995},
    "python_names": {"certain Python links": 0.999},
    "files": {"ops whose answer names": 0.99, "of the files that are named": 1.0, "ops with a CPU kernel": 0.98},
    "kernel_errors": {"oneDNN": 0.73},  # With no sources to judge by, a helper that made the error counts as wrong.
    "errors": {"errors with the right site first": 0.9},
    "lite_conversions": {"ops that convert to one builtin": 0.96, "ops that need Flex": 0.95},
    "libraries": {"CPU and GPU kernels": 0.95, "in the sample": 0.95},
    "cases": {
        "old code": 0.95,
        "search (en)": 0.97,
        "search (zh)": 0.97,
        "public errors answered rightly": 0.76,
        "public errors with no wrong site": 0.975,
    },
}
WITH_SOURCES = {
    "cpp_references": {"C++ names resolved": 0.98, "C++ names linked as certain": 0.97, "certain C++ links": 0.997},
    "errors": {"errors with the right site first": 0.93, "other libraries' errors": 1.0},
    "cases": {"public errors answered rightly": 0.92},
    "kernel_errors": {"oneDNN": 0.92, "places that are stated as fact": 1.0},
    "lite_conversions": {"ops that convert to one builtin": 0.96, "ops that need Flex": 0.95},
    "libraries": {"CPU and GPU kernels": 0.95, "in the sample": 0.95},
}


@pytest.fixture
def check_floors(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts/accuracy")

    def subject_of(index):
        return importlib.import_module("subject").Subject(index, seed=2026, work=tmp_path)

    def check(index, part, floors, judge=None):
        subject = subject_of(index)
        subject.with_sources = judge and subject_of(judge)
        figures = list(importlib.import_module(part).measure(subject))
        for start, floor in floors.items():
            shares = {figure.title: figure.share for figure in figures if figure.title.startswith(start)}
            assert min(shares.values()) >= floor, shares

    return check


@pytest.mark.parametrize("part", FLOORS)
def test_accuracy_keeps_above_its_floors(wheel, check_floors, part):
    is_x86_linux = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    if part == "files" and not (is_x86_linux and shutil.which("gcc") and shutil.which("readelf")):
        pytest.skip("the libraries are read on x86-64 Linux, with gcc and readelf")
    check_floors(wheel, part, FLOORS[part])


def test_a_wheels_places_of_errors_are_borne_out_by_the_sources(wheel, full, check_floors):
    check_floors(wheel, "kernel_errors", {"oneDNN": 0.91, "places that are stated as fact": 1.0}, judge=full)


@pytest.mark.parametrize("part", WITH_SOURCES)
def test_accuracy_with_the_sources_keeps_above_its_floors(full, check_floors, part):
    info = full.info()
    if part == "cpp_references" and info.tensorflow_version != info.source_version:
        pytest.skip("clang needs the generated headers of the wheel that matches the sources")
    if part == "kernel_errors" and info.tensorflow_version != info.source_version:
        pytest.skip("the wheel logs lines, and has checks, that these sources have not")
    check_floors(full, part, WITH_SOURCES[part])
