"""Pages say what the terminal says."""

import random
import re

import pytest
from playwright.sync_api import expect

# Functions whose verdicts are not their op's, an op that computes on the host, and one that lacks kernels.
TRICKY = ["tf.truediv", "tf.linalg.logdet", "tf.matmul", "Unique", "MatrixLogarithm"]
CELLS = "cells => cells.map(cell => [cell.search, cell.title])"


def squashed(text):
    return " ".join(text.replace("`", "").split())


def sampled(wheel, count):
    query = """
        SELECT name FROM api_names WHERE canonical AND kind = 'function' AND name IN (SELECT name FROM api_ops)
        UNION SELECT name FROM ops WHERE in_runtime ORDER BY 1
    """
    return random.Random(0).sample([name for (name,) in wheel.sql(query).rows], count)


def test_sampled_names(page, wheel, run):
    compared = 0
    for name in [*TRICKY, *sampled(wheel, 20)]:
        page.goto(f"/name/{name}")
        shown, printed = squashed(page.inner_text("main")), run("query", name).stdout
        for place in re.findall(r"[\w.]+\.(?:py|cc|h):\d+", printed.partition("\nOthers with this name")[0]):
            file, line = place.split(":")
            assert page.locator(f'main a[href$="/{file}#L{line}"]').count() or line == "1", (name, place)
        for absence in re.findall(
            r"no (?:CPU|GPU|XLA) kernel|These fail on every device, because no kernel supports them: \w+", printed
        ):
            assert absence in shown, name
        cells = page.locator(".grid tbody:first-of-type a").evaluate_all(CELLS)
        for address, verdict in random.Random(name).sample(cells, min(len(cells), 8)):
            device, dtype = re.findall(r"=(\w+)", address)
            in_terminal = squashed(run("query", name, "--device", device, "--dtype", dtype).stdout)
            reason, _, alternatives = verdict.partition(" Would work: ")
            assert reason in in_terminal, name
            assert all(one in in_terminal for one in alternatives.rstrip(".").split("; ")), name
            compared += 1
    assert compared > 80


@pytest.mark.parametrize(("name", "dtype", "of_op"), [("tf.truediv", "int32", "no"), ("tf.matmul", "uint8", "no")])
def test_a_functions_verdict_is_not_its_ops(page, name, dtype, of_op):
    page.goto(f"/name/{name}")
    cells = page.locator(f'.grid td:has(a[href$="device=CPU&dtype={dtype}"])')
    assert cells.evaluate_all("cells => cells.map(cell => cell.className)") == ["unknown", of_op]


def test_a_no_is_said_in_words_by_click_and_by_key(page):
    page.goto("/name/MatMul")
    page.click('.grid a[href$="device=CPU&dtype=uint8"]')
    expect(page.locator("#verdict")).to_contain_text("No: MatMul with uint8 has no CPU kernel. Would work: on CPU: ")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#verdict")).to_contain_text("No: MatMul with uint16 has no GPU kernel")
    page.keyboard.press("Tab")
    expect(page.locator(".grid :focus")).to_have_count(0)


def test_a_removed_op_is_not_shown_as_running(page):
    page.goto("/ops?category=nn")
    row = page.locator("tr", has=page.get_by_role("link", name="TopK", exact=True))
    expect(row).to_contain_text("Removed. Use TopKV2")
    expect(row.locator(".no")).to_have_count(3)
    row.get_by_role("link").click()
    expect(page.locator(".note.bad")).to_contain_text("refuses to run it")
    expect(page.locator("td.yes")).to_have_count(0)


def test_a_kernel_that_only_the_sources_know_is_likely(small_page, small):
    small_page.goto("/ops")
    marks = {(True, "known"): "yes", (True, "likely"): "likely", (False, "known"): "no", (False, "likely"): "no"}
    shown, wanted = [], []
    for op in small.list(ops=True).ops:
        row = small_page.locator("tr", has=small_page.get_by_role("link", name=op.name, exact=True))
        shown += row.locator("td:not(.op, .text)").evaluate_all("cells => cells.map(cell => cell.className)")
        verdicts = [small.query(op.name, device=device).support for device in ("CPU", "GPU", "XLA")]
        wanted += ["host" if one.on_host else marks[one.supported, one.certainty] for one in verdicts]
    assert shown == wanted
    assert "likely" in shown


@pytest.mark.parametrize(
    "address",
    [
        "/",
        "/name/MatMul",
        "/name/tf.nn.conv2d",
        "/search?q=matrix+inverse",
        '/search?q="x"',
        "/sql",
        "/explain",
        "/file/",
    ],
)
def test_missing_sources_are_told_of_in_view(page, wheel, address):
    page.goto(address)
    expect(page.locator(".sources")).to_be_in_viewport()
    download = f'tfindex build --db "{wheel.path}" --download-source'
    expect(page.locator(".sources code")).to_have_text([download, "--source"])


def test_with_sources_none_are_said_to_be_missing(small_page):
    for address in ("/", "/name/Blend", "/search?q=mixes+tensors", "/sql", "/explain", "/file/"):
        small_page.goto(address)
        expect(small_page.locator(".sources")).to_have_count(0)
