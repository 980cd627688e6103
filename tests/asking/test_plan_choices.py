"""Each choice of a plan, and the verdict that the routes rest on, for code that stands by itself."""

from types import SimpleNamespace as Stub

import pytest

from tfindex.asking.check import routes
from tfindex.asking.check.code.scripts import TEXT_NAME, script_of
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.constraints import ReleaseConstraint
from tfindex.asking.check.dating.requirements import DeclaredRequirement
from tfindex.asking.check.dating.sources import FromOption
from tfindex.asking.check.plan import choosing, neighbours, planning
from tfindex.asking.check.plan.collect_requirements import readable_by_uv
from tfindex.asking.check.plan.days import DateEvidence, clues_in
from tfindex.asking.check.plan.imports import sign_of_python_2, third_party_imports
from tfindex.asking.check.plan.planning import PlanOptions
from tfindex.asking.check.plan.survey import Survey
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, release_in, release_mask
from tfindex.making.environments.recipe import Firmness, WantedPackage


@pytest.fixture(autouse=True)
def on_linux(monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "linux")


def survey_of(text="", stated=()):
    survey = Survey([script_of(TEXT_NAME, text)], None, {})
    for line in stated:
        name, _, versions = line.partition(" ")
        survey.stated.append(DeclaredRequirement("r.txt", name, name + versions, versions))
    return survey


def planned(text="", stated=(), release=None, **wishes):
    given = FromOption(release and release_in(release))
    return planning.plan_for(survey_of(text, stated), PlanOptions(given=given, **wishes))


def setup(tensorflow, keras=None):
    return Setup(release_in(tensorflow), keras and release_in(f"keras {keras}"))


def need(name, spans):
    return ReleaseConstraint(TENSORFLOW, release_mask(TENSORFLOW, spans), name)


def test_a_release_of_a_neighbour_counts_from_its_first_day():
    days = ("2001-01-01", "2019-05-16", "2019-05-17", "2999-01-01")
    assert [neighbours.upper_bound_for_date("scipy", day) for day in days] == [None, "scipy<1.3", "scipy<1.4", None]
    assert [neighbours.has_a_wheel("scipy", "", "3.8", day) for day in days] == [False, False, True, True]
    assert not neighbours.has_a_wheel("scipy", "<1.3", "3.8", days[-1])
    assert neighbours.has_a_wheel("gym", "", "3.8", days[0])
    assert [neighbours.first_day_of("scipy", one) for one in (">=1.3", "")] == ["2019-05-17", None]
    of = neighbours.releases_of_neighbour
    assert (of("opencv-python-headless"), of("pillow-simd")) == (of("opencv-python"), [])
    assert neighbours.distribution_giving("google.protobuf.message").name == "protobuf"
    assert neighbours.distribution_giving("google.colab") is None


def test_pandas_is_replaced_only_where_an_unreadable_release_would_be_taken():
    def taken(requirement, day, is_dated=True):
        return readable_by_uv(WantedPackage(requirement, Firmness.SPARE, is_dated=is_dated), day).requirement

    days = ("2017-10-27", "2017-10-28", "2019-07-18", "2019-07-19")
    assert [taken("pandas", day) for day in days] == ["pandas", "pandas==0.25.*", "pandas==0.25.*", "pandas"]
    assert taken("pandas==0.23.4", days[0], is_dated=False) == "pandas==0.25.*"


def test_a_dropped_name_dates_the_project_to_the_day_before():
    def days(text):
        survey = survey_of(text)
        return [one.day for one in clues_in(survey, third_party_imports(survey)) if one.first_without]

    assert days("import scipy.misc, pandas\nscipy.misc.imread(a)\npandas.Int64Index()") == ["2023-04-02", "2019-05-16"]
    assert (days("import gym\ngym.make(a)"), days("import gym\ntruncated = gym.make(a)")) == (["2022-09-06"], [])


def test_a_sign_of_python_3_outweighs_an_old_builtin():
    def is_old(text, ignore=False):
        survey = survey_of("xrange(1)\n" + text)
        return bool(sign_of_python_2(survey, third_party_imports(survey), ignore))

    new = ["f'{a}'", "a @ b", "super()", "open(a, encoding=b)", "print(a, end=b)", "import pathlib\npathlib.Path()"]
    old = ["super(A, a)", "open(a)", "print(a)", "from __future__ import print_function\nprint(a, end=b)"]
    assert [text for text in new + old if is_old(text)] == old
    assert (is_old("", ignore=True), is_old("import cPickle", ignore=True)) == (False, True)


def test_only_an_import_that_surely_runs_is_needed():
    text = "import tqdm, sklearn\ntry:\n    import yaml, torch\nexcept ImportError:\n    pass\n"
    found = planned(text + "def f():\n    import jax, mystery\n", release="2.15")
    assert {one.name: one.firmness for one in found.recipe.wants} == {
        "tensorflow": Firmness.FIXED,
        "tqdm": Firmness.NEEDED,
        "scikit-learn": Firmness.NEEDED,
        "pyyaml": Firmness.SPARE,
        "jax": Firmness.SPARE,
    }
    assert found.plan.unknown_imports == ["mystery"]


@pytest.mark.parametrize(
    ("release", "text", "stated", "packages"),
    [
        ("1.15", "", ["tensorflow ==1.15.1", "protobuf >=3,<4"], "tensorflow==1.15.5 protobuf>=3,<3.21"),
        ("1.15", "", ["tensorflow ==1.15.9", "protobuf ==3.8.0"], "tensorflow==1.15.5 protobuf==3.8.0"),
        ("2.6", "", ["tensorflow ==2.6.1", "numpy ==1.21.0"], "tensorflow==2.6.1 numpy==1.21.0"),
        ("2.6", "", ["numpy ==1.21.0"], "tensorflow==2.6.5 numpy"),
        ("2.6", "", ["pip", "tb-nightly", "json", "dataclasses"], "tensorflow==2.6.5 dataclasses"),
        ("2.6", "", ["pytorch ==1.9", "yaml ==0.2"], "tensorflow==2.6.5 torch==1.9 pyyaml"),
        ("2.6", "", ["tensorflow-addons"], "tensorflow==2.6.5 tensorflow-addons==0.16.*"),
        (
            "2.6",
            "import seaborn\nimport pylab\npylab.imread(a)",
            [],
            "tensorflow==2.6.5 seaborn matplotlib pillow pandas",
        ),
        ("2.15", "import tf_keras", [], "tensorflow==2.15.1 tf_keras==2.15.1"),
        ("1.12", "import keras", ["keras ==2.1.5"], "tensorflow==1.12.3 keras==2.1.5 h5py<3"),
        ("2.5", "import keras", [], "tensorflow==2.5.3 protobuf<3.21"),
    ],
)
def test_the_packages_of_a_plan(release, text, stated, packages):
    assert planned(text, stated, release).plan.packages == packages.split()


def test_a_declared_release_holds_until_it_has_three_more_misses_than_another():
    def chosen(count, *more):
        needs = [*(need(f"m{number}", "0.12-1.15") for number in range(count)), *more]
        return planned(stated=["tensorflow ==2.3.0"], of_models=needs).plan

    nowhere = need("nowhere", "")
    assert [one.release for one in (chosen(1), chosen(2, nowhere), chosen(3, nowhere))] == ["1.15", "2.3", "1.15"]
    assert chosen(1, nowhere).still_failing == ["m0", "nowhere"]


def test_the_release_is_the_newest_of_the_day_and_the_next_to_try_is_two_series_back():
    found = [planned(day=day) for day in ("2022-11-17", "2022-11-18", "2020-12-14")]
    assert [(one.plan.release, one.other_release) for one in found] == [
        *(("2.10", "2.3"), ("2.11", "2.3"), ("2.4", "2.3"))
    ]
    assert not planned(preferred=[release_in("2.3")]).is_of_the_code_alone


def test_the_day_moves_back_for_any_clue_and_on_only_for_a_commit_within_a_year_or_a_later_package():
    def day(*clue, wants=(), keras=None):
        choice = choosing.ReleaseChoice(setup("1.14", keras), [], [DateEvidence(*clue)] if clue else [], None)
        return planning._day_for(choice, [WantedPackage(one, Firmness.SPARE) for one in wants])[0]

    assert (day("2019-08-01", ""), day("2019-12-01", "")) == ("2019-08-01", "2019-09-29")
    assert (day("2020-09-28", "", True), day("2020-09-29", "", True)) == ("2020-09-28", "2019-09-29")
    assert (day(wants=["scipy>=1.4"]), day("2019-08-01", "", keras="2.3")) == ("2020-01-15", "2019-10-17")


def test_a_declared_python_counts_only_if_the_release_has_it():
    assert planned(stated=["python <3.9"], release="2.8").plan.python == ["3.8", "3.7"]
    assert planned(stated=["python <3.7"], release="2.8").plan.python == ["3.9", "3.8", "3.7", "3.10"]


def test_the_era_is_that_of_the_newest_release_that_fits():
    installed = Stub(tensorflow=release_in("2.21"), reader=True)
    given = [("0.12",), ("0.12", "1.2"), ("1.15",), ("1.4", "2.0"), ("2.0",), ("2.15",), ("2.16",), ("2.21",)]
    assert [routes._era(setup(*one), installed, True) for one in given] == [
        *("tensorflow_0", "keras_1", "tensorflow_1", "keras_2", "keras_2", "keras_2", "tensorflow_2", "current")
    ]
    assert routes._era(setup("1.15"), installed, False) == "current"


def test_the_limits_are_what_nothing_meets_then_two_of_the_upper_end_then_the_lower():
    needs = [need("low", "1.4-"), need("loose", "1.3-1.6"), *(need(name, "-1.5") for name in "abc"), need("no", "2.0")]
    assert [one.name for one in routes._limits(needs, [setup("1.4"), setup("1.5")])] == ["no", "a", "b", "low"]


def test_a_route_names_the_flags_that_make_its_edits():
    def flags(*translations):
        return [routes._flags([Stub(translation=one) for one in translations], kind) for kind in ("compat", "port")]

    port, compat = (Stub(route=route, refusal=None, edits=[1]) for route in ("port", "compat"))
    asking, refused = (Stub(refusal=Stub(asks_for_a_release=asks)) for asks in (True, False))
    assert (flags(port), flags(port, compat)) == ([None, "--fix"], ["--fix", None])
    assert flags(port, asking) == ["--fix --from RELEASE", None]
    assert flags(None) == flags(asking, refused) == flags(Stub(route="port", refusal=None, edits=[])) == [None, None]


def test_the_release_route_repeats_a_release_that_run_would_not_find():
    wishes = PlanOptions(given=FromOption(*setup("1.15", "2.2")))
    route = routes.release_route(survey_of(), wishes, [need("a", "1.15"), need("b", "1.4"), need("c", "1.4-")])
    assert (route.run, route.by_hand) == ("tfindex run --release 1.15,keras-2.2 SCRIPT", 1)
