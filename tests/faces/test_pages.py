"""The pages as a server gives them. The test_browser files drive a real browser."""

import html
import mimetypes
import os
import re
import shutil
import socket
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import World, write_files

from tfindex.faces.face_index import FaceIndex
from tfindex.faces.web import app as application
from tfindex.faces.web import server, tables

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
FORMULAS = rf"$$\text{{{MARKUP}}}$$ $\href{{javascript:alert(4)}}{{x}}$ $\frac{{$"


def client_on(db):
    return application.create_app(str(db)).test_client()


def crawl(client, most):
    """The addresses that were fetched, each with its status."""
    pending, statuses = deque(["/"]), {"/": None}
    for _ in range(most):
        if pending:
            page = client.get(address := pending.popleft(), follow_redirects=True)
            statuses[address] = page.status_code
            links = {html.unescape(link) for link in re.findall(r'href="(/[^"#]*)', page.text)} - statuses.keys()
            statuses |= dict.fromkeys(links)
            pending += sorted(links)[:: 1 + len(links) // 40]
    return {address: status for address, status in statuses.items() if status}


@pytest.mark.slow
def test_no_link_is_broken_with_sources(small):
    statuses = crawl(client_on(small.path), 2000)
    assert len(statuses) > 60
    assert {address: status for address, status in statuses.items() if status != 200} == {}


def test_the_script_is_served_as_one_whatever_windows_registry_says(small):
    mimetypes.add_type("text/plain", ".js")
    with client_on(small.path).get("/static/script.js") as script:
        assert script.mimetype == "text/javascript"


def test_no_link_is_broken_with_a_wheel_alone(wheel):
    assert set(crawl(client_on(wheel.path), 300).values()) == {200}


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("tf.blend", "Mixes two tensors"),
        ("tf.mix", "tf.math.blend"),
        ("mixes tensors", "/name/tf."),
        ('"CheckBowl(ctx)"', "blend_op.h#L12"),
        ("ValueError: The weight of a blend cannot be negative, but it is -1.", "blend_ops.py#L12"),
        ("tensorflow/core/kernels/fold_op.cc:5", "FoldOp::ComputeMatrix"),
    ],
)
def test_the_box_takes_anything(small, typed, wanted):
    assert wanted in client_on(small.path).get("/search", query_string={"q": typed}, follow_redirects=True).text


@pytest.mark.parametrize("path", ["core/ops/math_ops.cc", "core/kernels/fold_op.cc", "python/ops/gen_blend_ops.py"])
def test_an_ops_name_in_a_string_leads_to_the_op(small, path):
    assert 'href="/name/Fold"' in client_on(small.path).get(f"/file/tensorflow/{path}").text


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("markup"))
    hostile = (
        f'def marked(a="{MARKUP}"):\n  r"""{MARKUP} {FORMULAS}\n\n  [x](javascript:alert(3)) {MARKUP} {FORMULAS}\n  """'
    )
    write_files(world.folder / "mine", {"marked.py": hostile})
    world.build("--extra", world.folder / "mine")
    return client_on(world.db)


@pytest.mark.parametrize(
    ("address", "asked"),
    [
        ("/name/marked.marked", ""),
        ("/file/marked.py", ""),
        ("/card?name=marked.marked", ""),
        (f"/name/{MARKUP}", ""),
        ("/suggest?q=marked", ""),
        ("/search", MARKUP),
        ("/explain", f"ValueError: The weight of a blend cannot be negative, but it is {MARKUP}."),
        ("/sql", f"SELECT '{MARKUP}' AS \"{MARKUP}\""),
    ],
)
def test_markup_stays_text(marked_up, address, asked):
    page = marked_up.get(address, query_string={"q": asked} if asked else None)
    shown = "".join(one["summary_html"] for one in page.json) if page.is_json else page.text
    assert "alert" in shown
    assert not re.search(r'<script>|<img|href="javascript', shown)
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_only_indexed_files_are_served(small, small_world):
    client = client_on(small.path)
    outside = ["tensorflow/tf_version.bzl", "../env/pyvenv.cfg", "tensorflow/%2e%2e/x", str(small_world.db)]
    assert {client.get(f"/file/{path}").status_code for path in outside} == {404}


def test_other_sites_get_nothing(small):
    client, asked = client_on(small.path), {"q": "SELECT (6 * 7) || 'x'"}
    assert "42x" in client.post("/sql", data=asked).text
    refused = client.get("/", headers={"Host": "rebound.example"})
    assert (refused.status_code, "ssh -L" in refused.text) == (400, True)
    assert client.get("/", headers={"Host": "localhost:9000"}).status_code == 200  # A tunnel's end.
    for headers in (
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Referer": "http://a.example/"},
    ):
        for page in (
            client.post("/sql", data=asked, headers=headers),
            client.get("/sql", query_string=asked, headers=headers),
        ):
            assert (page.status_code, "42x" in page.text) == (403, False)


def test_limits(small, monkeypatch):
    monkeypatch.setattr(tables, "SECONDS", 0.1)
    client = client_on(small.path)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    assert [client.post("/sql", data={"q": query}).status_code for query in (endless, "DROP TABLE ops")] == [400, 400]
    assert client.post("/explain", data={"q": "x" * (application.MAX_BODY_BYTES + 1)}).status_code == 413
    assert client.post("/sql", data={"q": "SELECT '=1+1' AS a", "csv": "1"}).text.split() == ["a", "'=1+1"]


def test_what_the_sql_page_cannot_give_it_names_a_command_for(small, monkeypatch):
    monkeypatch.setattr(tables, "SECONDS", 0.5)
    client, command = client_on(small.path), f'tfindex sql --db "{small.path}" --format csv'
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert command in client.post("/sql", data={"q": endless}).text
    assert command in client.post("/sql", data={"q": endless, "csv": "1"}).text
    assert command not in client.post("/sql", data={"q": endless + " LIMIT 1000"}).text


@pytest.mark.slow
def test_slow_queries_leave_threads_for_the_other_pages(small, monkeypatch):
    started, may_end, real = threading.Semaphore(0), threading.Event(), FaceIndex.sql

    def slow(index, query, seconds):
        started.release()
        may_end.wait()
        return real(index, query, seconds=seconds)

    def status(address):
        return client_on(small.path).get(address).status_code

    monkeypatch.setattr(FaceIndex, "sql", slow)
    with ThreadPoolExecutor(server.THREADS) as threads:
        try:
            running = [threads.submit(status, "/sql?q=SELECT+1") for _ in range(tables.MAX_RUNNING)]
            assert all(started.acquire(timeout=60) for _ in running)
            others = threads.map(status, ["/sql?q=SELECT+1"] * 14 + ["/name/Blend"], timeout=60)
            assert list(others) == [429] * 14 + [200]
        finally:
            may_end.set()
    assert [one.result() for one in running] == [200] * tables.MAX_RUNNING
    assert status("/sql?q=SELECT+1") == 200


@pytest.mark.slow
def test_changed_and_lost_files_and_a_rebuild(world):
    world.build()
    client, address = client_on(world.db), "/file/tensorflow/core/kernels/fold_op.cc"
    file = world.tree / address.removeprefix("/file/")
    assert "types.h#L" in client.get(address).text
    file.write_text("\n" + file.read_text())
    assert ("has changed" in (page := client.get(address).text), "types.h#L" in page) == (True, False)
    world.build()
    assert ("has changed" in (page := client.get(address).text), "types.h#L" in page) == (False, True)
    shutil.rmtree(world.tree)
    assert "has gone" in client.get(address).text
    os.remove(world.db)
    assert "tfindex build" in client.get("/").text


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(small, run, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "USUAL_PORT", port := taken.getsockname()[1])
        assert run("serve", "--no-open", "--port", port).returncode == 2
        with server._listen(None) as other:
            assert other.getsockname()[1] != port
