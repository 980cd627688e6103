"""Whole jobs in Chromium: old code, an error, a name's history, a chain of calls and an op's files."""

import pytest
from playwright.sync_api import expect

SESSION_CODE = """\
import tensorflow as tf

x = tf.placeholder(tf.float32)  # <b>入力</b>
print(tf.Session().run(x * 2, {x: 1}))
"""
ERROR = """\
Traceback (most recent call last):
  File "C:\\Users\\me\\train.py", line 3, in <module>
    x = tf.placeholder(tf.float32)
AttributeError: module 'tensorflow' has no attribute 'placeholder'
"""


def paste(page, address, text):
    page.goto(address)
    page.fill(".editor textarea", text)
    page.press(".editor textarea", "Control+Enter")


def test_pasted_code_gets_its_routes_and_the_edit_that_fix_makes(page, wheel):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    answer = wheel.check(text=SESSION_CODE, diff=True)
    paste(page, "/check", SESSION_CODE)
    expect(page.locator("#outcome")).to_contain_text("2 places will fail")
    expect(page.locator(".routes li")).to_have_class(["release", "compat", "port"])
    expect(page.locator(".routes .release")).to_contain_text(answer.routes[0].install[-1])
    expect(page.locator(".diff")).to_contain_text("disable_v2_behavior()")
    page.get_by_role("button", name="Copy the edited code").click()
    assert page.evaluate("navigator.clipboard.readText()") == answer.fixed.files[0].text


def test_a_findings_line_leads_into_the_paste(page):
    paste(page, "/check", SESSION_CODE)
    page.locator("#findings").get_by_role("button", name="line 4").click()
    assert page.evaluate("String(getSelection())") == SESSION_CODE.splitlines()[3]


@pytest.mark.parametrize(("code", "said"), [("x = 1", "nothing was checked"), ("import keras\nf(", "only in part")])
def test_code_that_was_not_judged_gets_no_all_clear(page, code, said):
    paste(page, "/check", code)
    expect(page.locator("#outcome")).to_contain_text(said)


def test_an_error_starts_at_your_line_and_has_the_terminals_cure(page, wheel):
    paste(page, "/explain", ERROR)
    expect(page.locator("main h2")).to_contain_text(["Your code", "What is wrong", "What to do"])
    expect(page.locator("#yours")).to_contain_text("train.py:3")
    expect(page.locator("#cure")).to_contain_text(wheel.explain(ERROR).causes[0].cure.replace("`", ""))


def test_from_a_name_to_its_history_and_to_the_release_that_brought_it(page):
    page.goto("/name/tf.keras.layers.TextVectorization")
    page.locator("#history").get_by_role("link", name="in full").click()
    page.locator('main a[href="/history/2.6"]').last.click()
    expect(page.locator("h1")).to_contain_text("TensorFlow 2.6")
    expect(page.locator(".commands").first).to_contain_text("tensorflow==2.6.")


@pytest.mark.parametrize(("name", "wanted"), [("validation_split", "Model.fit"), ("accuracy", "BinaryAccuracy")])
def test_an_argument_and_a_string_lead_to_who_means_them(page, name, wanted):
    page.goto(f"/name/{name}")
    expect(page.locator("main dt a", has_text=wanted).first).to_be_visible()


def test_a_chain_of_calls_from_a_functions_page(page):
    page.goto("/name/tf.nn.conv2d")
    page.get_by_role("link", name="from here to another function").click()
    expect(page.get_by_label("to", exact=True)).to_be_focused()
    page.keyboard.type("Conv2D\n")
    expect(page.locator("#hops b")).to_have_text(["tf.nn.conv2d", "tf.compat.v1.nn.conv2d", "tf.raw_ops.Conv2D"])
    page.locator("#hops dt a").last.click()
    expect(page.locator("#code .chosen")).to_contain_text("gen_nn_ops.conv2d(")


@pytest.mark.parametrize(
    ("start", "end", "said"),
    [("Conv2D", "tf.nn.conv2d", "No chain"), ("tf.nope", "Abs", "nothing named"), ("tf.abs", "Nope", "nothing named")],
)
def test_no_chain_is_said_in_words(page, start, end, said):
    page.goto(f"/path?from={start}&to={end}")
    expect(page.locator("main")).to_contain_text(said)


def test_an_ops_page_lists_the_files_that_refs_does(page, wheel):
    ((op,),) = wheel.sql("SELECT min(op) FROM op_files").rows
    places = [file.location for file in wheel.refs(op).files]
    page.goto(f"/name/{op}")
    shown = page.locator("#files .place").all_text_contents()
    assert sorted(shown) == sorted(f"{place.path}:{place.line}" if place.line else place.path for place in places)


def test_an_ops_page_links_to_the_files_that_a_wheel_lacks(page, wheel):
    root = f"https://github.com/tensorflow/tensorflow/blob/v{wheel.info().tensorflow_version}/tensorflow/core"
    page.goto("/name/tf.unique")
    expect(page.locator(f'.chain a[href="{root}/kernels/unique_op.cc"]').first).to_be_visible()
    expect(page.locator(f'a[href="{root}/ops/array_ops.cc"]').first).to_be_visible()
    expect(page.locator(".note.sources")).to_have_count(1)
