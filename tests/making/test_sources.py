"""Archives and downloads. The server is the test's own, on the loopback address."""

import io
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tfindex import TfindexError
from tfindex.making.locate.sources import find_source_tree, release_url

QUIET = SimpleNamespace(step=lambda *_: lambda amount: None)


def archive_of(world, kind):
    return shutil.make_archive(world.folder / "sources", kind, world.folder, "tree")


@pytest.fixture
def server(world, monkeypatch):
    with open(archive_of(world, "gztar"), "rb") as file:
        archive = file.read()
    requests, release = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            name = self.path.rpartition("/")[2]
            if name == "silent":
                release.wait()
                return
            self.send_response({"v9.1.0.tar.gz": 302, "absent": 404}.get(name, 200))
            self.send_header("Location", "/whole")
            if name == "short":
                self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write({"whole": archive, "page": b"<html>"}.get(name, archive[: len(archive) // 2]))

        def log_message(self, *_):
            pass

    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{running.server_port}", requests=requests)
        release.set()
        running.shutdown()


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_archives(world, kind):
    tree = find_source_tree(archive_of(world, kind), QUIET)
    assert tree.version == "9.1.0"
    assert (tree.package / "core/api_def/base_api/api_def_Blend.pbtxt").exists()


@pytest.mark.parametrize("name", ["../../../../escaped.cc", "/escaped.cc", "a\\..\\..\\escaped.cc", "C:/escaped.cc"])
def test_an_archive_cannot_write_outside_its_folder(world, name):
    archive = archive_of(world, "zip")
    with zipfile.ZipFile(archive, "a") as zipped:
        zipped.writestr(name, "")
    with pytest.raises(TfindexError, match="outside"):
        find_source_tree(archive, QUIET)
    assert not list(world.folder.rglob("escaped.cc"))


def test_links_in_an_archive_are_not_made(world):
    archive = archive_of(world, "tar")
    link = tarfile.TarInfo("tree/out")
    link.type, link.linkname = tarfile.SYMTYPE, str(world.folder)
    with tarfile.open(archive, "a") as tar:
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("tree/out/escaped.cc"), io.BytesIO())
    assert find_source_tree(archive, QUIET).version == "9.1.0"
    assert not (world.folder / "escaped.cc").exists()


@pytest.mark.slow
def test_download_source_fetches_the_installed_version_once(world, server, run, monkeypatch):
    monkeypatch.setattr("tfindex.making.locate.sources.ARCHIVES", server.url)
    for options in (["--download-source"], ["--force"]):
        assert run("build", "--python", world.python, *options).returncode == 0
    assert server.requests == ["/refs/tags/v9.1.0.tar.gz", "/whole"]
    assert "blend_op.h:9" in run("query", "Blend").stdout


def test_a_first_build_goes_on_if_the_offered_sources_cannot_be_had(world, server, run, monkeypatch):
    monkeypatch.setattr("tfindex.making.pipeline.inputs.release_url", lambda *_: f"{server.url}/absent")
    monkeypatch.setattr("tfindex.faces.cli.building.Bars.confirm", lambda *_: True)
    built = run("build", "--python", world.python)
    assert (built.returncode, server.requests) == (0, ["/absent"])
    assert all(words in " ".join(built.stderr.split()) for words in ("mirror", "goes on without"))
    assert run("query", "Blend").returncode == 0


@pytest.mark.parametrize("name", ["absent", "short", "unmeasured", "page", "silent"])
def test_a_broken_download_leaves_nothing(world, server, monkeypatch, name):
    monkeypatch.setattr("tfindex.making.locate.download.TIMEOUT", 0.5 if name == "silent" else 60)
    with pytest.raises(TfindexError, match="again"):
        find_source_tree(f"{server.url}/{name}", QUIET)
    assert not [entry for entry in (world.folder / "cache/sources").iterdir() if entry.is_dir()]


def test_a_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    assert find_source_tree(f"{server.url}/whole", QUIET).version == "9.1.0"
    assert server.requests == [f"{server.url}/whole"]  # Only a proxy is sent the whole URL.


def test_release_addresses():
    assert release_url("2.21.0rc1", str).endswith("/refs/tags/v2.21.0-rc1.tar.gz")
    assert release_url("2.22.0.dev20260101", lambda: "v1.12.1-135-g0a1b2c3d4e").endswith("/archive/0a1b2c3d4e.tar.gz")
    with pytest.raises(TfindexError, match="--source"):
        release_url("2.22.0.dev20260101", lambda: "unknown")
