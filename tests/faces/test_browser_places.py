"""Every place that a page names opens, and the keyboard keeps the reader's."""

import pytest
from browsing import serving, watched_page
from playwright.sync_api import expect
from samples import World, write_files

FOLD = "tensorflow/core/kernels/fold_op"
BESIDE = {
    FOLD + "_test.cc": '\nTEST(FoldTest, Halves) {\n  NodeDefBuilder("f", "Fold");\n}',
    "tensorflow/core/kernels/BUILD": '# Kernels.\ntf_kernel_library(name = "fold_op", prefix = "fold_op")',
    "tensorflow/core/api_def/base_api/api_def_Fold.pbtxt": 'op {\n  graph_op_name: "Fold"\n}',
    "tensorflow/compiler/mlir/tensorflow/ir/tf_ops.td": '// Ops.\ndef TF_FoldOp : TF_Op<"Fold", []> {}',
    "tensorflow/core/kernels/uses_xla.cc": '#include "xla/shape.h"\n#include "tsl/platform/env.h"\n#include "no.h"',
    "third_party/xla/xla/shape.h": "class Shape {};",
    "third_party/xla/third_party/tsl/tsl/platform/env.h": "class Env {};",
    "tensorflow/core/secret.txt": "Not code.",
}
LONG_FILE = "/file/tensorflow/python/ops/math_ops.py"


@pytest.fixture(scope="module")
def tree_site(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("beside"))
    write_files(world.tree, BESIDE)
    assert world.build().returncode == 0
    with serving(world.db) as address:
        yield address


@pytest.fixture
def tree_page(browser, tree_site):
    with watched_page(browser, tree_site) as page:
        yield page


@pytest.mark.parametrize(
    ("file", "line"),
    [("fold_op_test.cc", '"Fold"'), ("BUILD", "tf_kernel_library"), ("tf_ops.td", "TF_FoldOp"), (".pbtxt", "op {")],
)
def test_an_ops_files_open_at_their_lines(tree_page, file, line):
    tree_page.goto("/name/Fold")
    tree_page.locator("#files a.place", has_text=file).click()
    shown = tree_page.locator("#code .chosen" if "#L" in tree_page.url else "#L1")
    expect(shown).to_contain_text(line)
    expect(shown).to_be_in_viewport()


@pytest.mark.parametrize(("header", "text"), [("xla/shape.h", "class Shape"), ("tsl/platform/env.h", "class Env")])
def test_an_include_opens(tree_page, header, text):
    tree_page.goto("/file/tensorflow/core/kernels/uses_xla.cc")
    expect(tree_page.locator("#code a")).to_have_count(2)
    tree_page.get_by_role("link", name=header).click()
    expect(tree_page.locator("#code")).to_contain_text(text)


@pytest.mark.parametrize("path", ["tensorflow/core/secret.txt", "tensorflow%2F..%2Ftensorflow/core/kernels/BUILD"])
def test_no_other_file_opens(tree_page, path):
    assert tree_page.request.get(f"/file/{path}").status == 404


def test_a_lite_op_opens_as_one(page):
    page.goto("/ops?category=lite")
    page.get_by_role("link", name="SUM", exact=True).click()
    expect(page.locator("h1")).to_contain_text("lite op")


def test_from_a_function_to_its_kernel(page):
    page.goto("/name/tf.math.add")
    page.get_by_role("link", name="from here to its kernel").click()
    expect(page.locator("#hops b")).to_have_text(["tf.math.add", "tf.raw_ops.AddV2", "BinaryOp::Compute"])


@pytest.mark.parametrize("typed", ["slim.conv2d", "tf.placeholder", "1.15"])
def test_the_box_leads_to_the_install_line(page, typed):
    page.goto(f"/search?q={typed}")
    if typed != "1.15":
        page.get_by_role("link", name="install TensorFlow 1.15").click()
    expect(page.locator(".commands").first).to_contain_text("tensorflow==1.15.")


def test_two_releases_side_by_side(page):
    page.goto("/name/tf.nn.dropout")
    page.get_by_role("link", name="two releases side by side").click()
    page.select_option("[name=old]", "1.12")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#parameters .removed")).to_contain_text(["keep_prob"])
    expect(page.locator("#parameters .added")).to_contain_text(["rate"])
    expect(page.locator(".commands")).to_have_text("tfindex build --release 1.12")


@pytest.mark.parametrize("width", [1280, 600])
def test_tab_and_the_outline_keep_the_readers_place(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(LONG_FILE)
    page.locator("#code a").first.focus()
    line = page.locator("#code .block > div", has_text="gen_math_ops.batch_mat_mul_v2(").first
    line.evaluate("line => line.scrollIntoView({ block: 'center' })")
    for key in ("Tab", "Tab", "o", "ArrowDown", "Escape", "Shift+Tab"):
        page.keyboard.press(key)
        page.wait_for_timeout(250)
        expect(line).to_be_in_viewport(timeout=1000)
        expect(page.locator(".split :focus")).to_be_in_viewport(timeout=1000)


def test_the_list_of_keys_has_the_click_with_shift(page):
    page.goto("/")
    page.keyboard.press("?")
    expect(page.locator("#keys")).to_contain_text("Shift + click")


@pytest.mark.parametrize(
    ("address", "field"), [("/explain", "textarea"), ("/path", "[name=from]"), ("/sql", "textarea")]
)
def test_back_keeps_what_was_typed_and_not_sent(page, address, field):
    page.goto(address)
    page.fill(field, "half a thought")
    page.get_by_role("link", name="Ops", exact=True).click()
    page.wait_for_url("**/ops")
    page.evaluate("() => history.back()")
    expect(page.locator(field)).to_have_value("half a thought")
    page.goto("/")
    page.goto(address)
    expect(page.locator(field)).not_to_have_value("half a thought")
