"""Which interpreter, installation, sources and files a build takes."""

import os
import ssl
import subprocess
import urllib.error
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest
from samples import write_files

from tfindex.common.errors import TfindexError
from tfindex.making.locate import archives, child, download, files, sources
from tfindex.making.locate.files import SourceFile
from tfindex.making.locate.installation import installation_in
from tfindex.making.locate.interpreters import find_interpreter


def touch(root, names):
    write_files(root, dict.fromkeys(names.split(), ""))


def paths(found):
    return sorted(file.path for file in found)


def test_an_extra_folder_gives_its_code_without_tests_tools_and_environments(tmp_path):
    touch(tmp_path, "pyvenv.cfg a.py b.CC c/d.pyi a_test.py e.pb.h f_test.cu.cc g_fuzz.cc notes.txt .hid/a.py")
    touch(tmp_path, "bazel-out/a.cc testdata/a.py node_modules/a.py v/pyvenv.cfg v/a.py w/conda-meta/x w/a.py")
    found = files.extra_files(tmp_path, set())
    assert {one.path: one.language for one in found} == {"a.py": "python", "b.CC": "cpp", "c/d.pyi": "python"}
    assert paths(files.extra_files(tmp_path / "c", {"d.pyi"})) == ["c/d.pyi"]
    assert paths(files.extra_files(tmp_path / "c", {"d.pyi", "c/d.pyi"})) == [f"{tmp_path.name}/c/d.pyi"]


def test_a_wheel_gives_its_own_headers_and_only_the_summaries_of_tensorboard(tmp_path):
    touch(tmp_path / "tensorflow", "a_test.py b.so c.pyd include/x.py")
    touch(tmp_path / "tensorboard", "main.py summary/a.py plugins/text/summary_v2.py plugins/text/b.py")
    touch(include := tmp_path / "tensorflow/include", "tensorflow/core/a.h tensorflow/core/a.pb.h xla/b.h absl/c.h")
    found = files.wheel_python({name: tmp_path / name for name in ("tensorflow", "tensorboard")})
    assert {file.path.partition("/")[2]: file.language for file in found} == {
        **dict.fromkeys(("a_test.py", "summary/a.py", "plugins/text/summary_v2.py"), "python"),
        **dict.fromkeys(("b.so", "c.pyd"), "compiled"),
    }
    assert paths(files.wheel_headers(include, False)) == ["tensorflow/core/a.h"]
    assert paths(files.wheel_headers(include, True)) == ["tensorflow/core/a.h", "xla/b.h"]


def test_a_tree_has_default_optional_and_scanned_files(tmp_path):
    usual = [f"tensorflow/{name}/a.cc" for name in ("core", "c", "cc", "lite", "lite/kernels", "compiler/jit")]
    usual += ["third_party/xla/xla/tsl/a.cc"]
    optional = ["tensorflow/lite/tools/a.cc", "tensorflow/compiler/a.cc", "third_party/xla/xla/stream_executor/a.cc"]
    others = {"tensorflow/core/kernels/BUILD": "mentions", "tensorflow/core/ops/a_test.cc": "mentions"}
    others |= {"tensorflow/core/api_def/base_api/a.pbtxt": "api_def"}
    others |= {"tensorflow/compiler/mlir/lite/ir/tfl_ops.td": "tablegen"}
    touch(tmp_path, " ".join([*usual, *optional, *others, xla := "third_party/xla/xla/a.cc"]))
    touch(tmp_path, "tensorflow/compiler/mlir/lite/ir/other.td tensorflow/c/a_test.cc")
    for is_all, cpp, may_go in ((False, usual + optional, optional), (True, [*usual, *optional, xla], [])):
        found = list(files.tree_cpp(tmp_path / "tensorflow", is_all))
        assert paths(found) == sorted([*cpp, *others])
        assert {file.path: file.language for file in found} == dict.fromkeys(cpp, "cpp") | others
        assert paths(file for file in found if file.optional) == sorted(may_go)


def test_an_optional_file_is_wanted_for_the_marks_of_its_folder():
    texts = b"REGISTER_XLA_OP (", b"PYBIND11_MODULE(", b"LOG(INFO)", b"emitOpError(", b"ReportError(", b"VLOG(INFO)"
    for path, wanted in {
        "tensorflow/tools/a.cc": [0, 1],
        "third_party/xla/xla/stream_executor/a.cc": [2],
        "tensorflow/compiler/mlir/lite/a.cc": [0, 1, 3],
        "tensorflow/compiler/mlir/tools/kernel_gen/a.cc": [4],
        "tensorflow/compiler/mlir/lite/transforms/legalize_tf.cc": [0, 1, 2, 3, 4, 5],
    }.items():
        file = SourceFile(path, "", "cpp", "source", 0, 0, optional=True)
        assert [number for number, text in enumerate(texts) if file.is_wanted(text)] == wanted


def test_the_version_is_that_of_the_distribution_that_was_installed_last(tmp_path):
    assert installation_in(tmp_path) is None
    touch(tmp_path, "tensorflow/a tensorflow_core/a keras/a tensorflow_io-0.3.dist-info Keras-2.2.4-py3.7.egg-info")
    found = installation_in(tmp_path)
    assert (found.version, found.keras_version) == ("unknown", "2.2.4")
    assert (found.folder, found.headers) == (tmp_path / "tensorflow", tmp_path / "tensorflow_core/include")
    for time, name in enumerate(("tensorflow-2.9", "tensorflow_cpu-2.8", "tf_nightly-2.7", "tensorflow_macos-2.6"), 1):
        touch(tmp_path, f"{name}.dist-info")
        os.utime(tmp_path / f"{name}.dist-info", (time * 1000, time * 1000))
        assert installation_in(tmp_path).version == name[-3:]


def test_python_is_found_by_its_folder_or_its_name_in_conda(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PATH", "HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    variables = {"CONDA_EXE": "c/bin/conda", "MAMBA_ROOT_PREFIX": "m", "CONDA_PREFIX": "p/envs/x"}
    for name, value in (variables | {"CONDA_ENVS_PATH": "own"}).items():
        monkeypatch.setenv(name, str(tmp_path / value))
    homes = {"v": "v", "base": "c", "one": "c/envs/one", "two": "m/envs/two", "three": "p/envs/three"}
    homes |= {"four": "own/four", "five": "miniforge3/envs/five", "six": "far/six"}
    touch(tmp_path, " ".join(f"{home}/bin/python" for home in (*homes.values(), "c/envs/four", "c/envs/v")))
    write_files(tmp_path, {".conda/environments.txt": f"{tmp_path / 'v'}\n{tmp_path / 'far/six'}\n"})
    for name, home in homes.items():
        assert os.path.samefile(find_interpreter(name), tmp_path / home / "bin/python")
    with pytest.raises(TfindexError, match="--python seven is not"):
        find_interpreter("seven")


def test_a_tree_states_its_version_in_either_way(tmp_path):
    numbers = "TF_MAJOR_VERSION 1\nTF_MINOR_VERSION 15\nTF_PATCH_VERSION 0\n"
    touch(package := tmp_path / "top/tensorflow", "core/ops/a.h")
    with pytest.raises(TfindexError, match="holds no TensorFlow sources"):
        sources.find_source_tree(str(tmp_path), Mock())
    for name, text, version in (
        ("core/ops/a.cc", "", None),
        ("core/public/version.h", numbers, "1.15.0"),
        ("tf_version.bzl", 'TF_VERSION = "2.20.1"', "2.20.1"),
    ):
        write_files(package, {name: text})
        for folder in (tmp_path, package.parent, package):
            assert sources.find_source_tree(str(folder), Mock()) == sources.SourceTree(package, version)


def test_an_archive_is_unpacked_again_only_if_it_or_its_files_changed_or_by_force(tmp_path, monkeypatch):
    def unpackings(**how):
        sources.find_source_tree(str(archive), Mock(), **how)
        return unpack.call_count

    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path))
    monkeypatch.setattr(sources, "unpack", unpack := Mock(wraps=archives.unpack))
    wanted = ["RELEASE.md", "tensorflow/a.bzl", "tensorflow/base_api/a.pbtxt", "tensorflow/core/ops/a.cc"]
    with zipfile.ZipFile(archive := tmp_path / "tf.zip", "w") as zipped:
        for name in (*wanted, "README.md", "tensorflow/b.pbtxt"):
            zipped.writestr(name, "12")
    top = sources.find_source_tree(str(archive), Mock()).package.parent
    assert sorted(one.relative_to(top).as_posix() for one in top.rglob("?*.*") if one.name[0] != ".") == wanted
    assert (unpackings(), unpackings(afresh=True)) == (1, 2)
    (top / "RELEASE.md").unlink()
    assert unpackings() == 3
    os.utime(archive, (1000, 1000))
    assert unpackings() == 4
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 11)
    with pytest.raises(TfindexError, match="far more than"):
        unpackings(afresh=True)
    archive.unlink()
    assert unpackings(afresh=True) == 5


def test_a_failed_download_gets_the_advice_for_its_cause():
    for cause, proxies, proxy, advice in (
        (ssl.SSLCertVerificationError(), {}, "p", "Set SSL_CERT_FILE"),
        (Mock(spec=urllib.error.HTTPError), {}, "p", "Check the address"),
        (OSError(), {"all": "p"}, "p", "may be down"),
        (OSError(), {"all": "p"}, "", "neither ALL_PROXY"),
        (OSError(), {"socks": "p"}, "", "neither ALL_PROXY"),
        (OSError(), {}, "", "Try again, with HTTPS_PROXY"),
    ):
        assert advice in download._advice(cause, proxies, proxy)


def test_a_child_without_an_answer_is_described_by_its_last_error_or_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", start := Mock())
    monkeypatch.setenv("TFINDEX_PROBE_TIMEOUT", "7")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    for ending, log, message in (
        (1, "KeyError: a\nImportError: b\nSee the guide", "^ImportError: b$"),
        (1, "one\ntwo", "^two$"),
        (1, "", "^exit status 1$"),
        (2, "KeyError: a", "^exit status 2$"),
        (0xC0000005, "", "^killed by SIGSEGV$"),
        (0xC000001D, "", r"^killed by SIGILL \(.*AVX"),
        (subprocess.TimeoutExpired("", 0), "", "^no answer in 7 s"),
    ):
        start.return_value.wait.side_effect = [ending, 0]
        started = child.Child("python", Path("probe.py"), tmp_path)
        started.log.write_text(log)
        with pytest.raises(child.ChildError, match=message):
            started.answer()
    assert start.call_args.kwargs["env"]["CUDA_VISIBLE_DEVICES"] == "-1"
    start.return_value.wait.side_effect = [1, 1]
    started.output.write_bytes(b"{}")
    assert started.answer() == b"{}"
