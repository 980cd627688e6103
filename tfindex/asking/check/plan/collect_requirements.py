"""The packages to install: what the user names, what the project declares, and what the table gives for its imports."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.declared import PYTHON, allows, package_of
from tfindex.asking.check.dating.requirements import DeclaredRequirement
from tfindex.asking.check.plan.days import DateEvidence
from tfindex.asking.check.plan.imports import STANDARD, ThirdPartyImport
from tfindex.asking.check.plan.neighbours import distribution_giving, distribution_named, releases_of_neighbour
from tfindex.asking.check.plan.survey import Survey
from tfindex.asking.check.rules.packages import NEEDS_TENSORBOARD
from tfindex.common.history import installing
from tfindex.common.history.releases import KERAS, TENSORFLOW, TF_KERAS, Release, numbers_of
from tfindex.making.environments.recipe import Firmness, WantedPackage, intersect_specifiers, versions_of

# `pip freeze` and conda list these, but they are the installer's own or TensorFlow's.
NEVER_TAKEN = re.compile(
    r"python|pip|setuptools|wheel|pkg-resources|tensorflow-(estimator|gpu-estimator|tensorboard)|t[fb]-.*nightly"
)
# People declare these for the distribution that the table has them under. Only conda's have versions that hold for it.
NAMES_OF_CONDA = ("opencv", "pyqt", "pytables", "pytorch")
NOT_ON_THE_INDEX = (*NAMES_OF_CONDA, "cv2", "pil", "skimage", "sklearn", "yaml")
BACKPORTS = ("contextvars", "dataclasses")
# Functions that import a package which their own does not ask for.
LOADED_LATE = {
    "pillow": re.compile(
        r"scipy\.(misc|ndimage)\.(im\w+|toimage|fromimage|bytescale)|(matplotlib\.\w+|pylab)\.im(read|save)"
        r"|.*keras.*\.(ImageDataGenerator|load_img|save_img|array_to_img)"
    ),
    "scipy": re.compile(r".*keras.*\.(ImageDataGenerator|apply_affine_transform|random_(rotation|shift|shear|zoom))"),
    "pandas": re.compile(r"(seaborn|statsmodels)\b.*"),  # These do ask for it, but see UNREADABLE.
    "pydot": re.compile(r".*keras.*\.(plot_model|model_to_dot)"),
}
# uv cannot read the metadata of these releases. The first that it can read stands in for them.
UNREADABLE = {"pandas": (("0.21", "0.22", "0.23", "0.24"), "pandas==0.25.*")}
FOR_TENSORBOARD_ON_PYTHON_2 = "requests-oauthlib<2"  # pip takes the next for a wheel of Python 2, which it is not.
FIRST_WITHOUT_TENSORBOARD = (2, 21)
WITHDRAWN = ("1.12.1", "1.13.0", "1.15.1", "2.16.0")  # Projects name them, but the index does not have them.


def is_exact(versions: str) -> bool:
    return "==" in versions


def readable_by_uv(want: WantedPackage, day: str) -> WantedPackage:
    unreadable, successor = UNREADABLE.get(want.name, ((), ""))
    allowed = [one for one in releases_of_neighbour(want.name) if unreadable and allows(versions_of(want), one.release)]
    taken = [one for one in allowed if one.day <= day or not want.is_dated][-1:]
    is_in_the_way = taken and taken[0].release in unreadable
    return WantedPackage(successor, want.firmness, is_dated=False) if is_in_the_way else want


def _go_together(one: WantedPackage, other: WantedPackage) -> bool:
    """Lines for different Pythons, or OpenCV with the distribution that has more of it."""
    return (";" in one.requirement and ";" in other.requirement) or "contrib" in other.name.removeprefix(one.name)


class RequirementCollector:
    """The first to name a distribution decides its version."""

    def __init__(self, survey: Survey, taken: list[ThirdPartyImport], setup: Setup, platform: str) -> None:
        self.survey, self.setup, self.platform = survey, setup, platform
        self.taken = [one for one in taken if one.root not in STANDARD]
        self.found: dict[str, WantedPackage] = {}  # By the table's name for each.
        self.giving: dict[str, str] = {}  # By a module's first name: the distribution that is installed for it.
        self.notes: list[str] = []

    def gather(
        self, given: list[DeclaredRequirement], clues: list[DateEvidence], python: str | None
    ) -> list[WantedPackage]:
        for one in (one for one in given if one.name != PYTHON):
            self._add(
                WantedPackage(one.requirement, Firmness.FIXED, is_dated=not is_exact(one.versions)), package_of(one)
            )
        dropping = (clue.first_without for clue in clues if clue.first_without)
        bounds = {one.distribution: f"<{one.release}" for one in dropping}
        tensorflow, keras = self.setup
        if TENSORFLOW not in self.found:
            self._add(self._tensorflow(python), TENSORFLOW)
        if keras and "dev" not in keras.version:  # TensorFlow 2.5 brings a nightly Keras.
            self._add(self._keras(keras, bounds.get(KERAS)))
        for stated in sorted(self.survey.stated, key=lambda one: one.name in NOT_ON_THE_INDEX):
            self._add_declared(stated, bounds)
        for want in (*self._companions(), *self._imported(bounds), *self._loaded_late(bounds)):
            self._add(want)
        if any(script.cells for script in self.survey.entries):
            self._add(WantedPackage("ipykernel", Firmness.NEEDED))
        if python == installing.PYTHON_2 and not self.setup.is_version_1:
            self._add(WantedPackage(FOR_TENSORBOARD_ON_PYTHON_2, Firmness.FIXED))
        self._heed_its_numpy()
        for pin in (*tensorflow.pins.split(), *(keras.pins.split() if keras else ())):
            self._add_pin(WantedPackage(pin, Firmness.FIXED))
        return sorted(self.found.values(), key=lambda want: want is not self.found[TENSORFLOW])

    def _add(self, want: WantedPackage, name: str | None = None) -> None:
        known = distribution_named(want.name)
        if (key := known.name if known else name or want.name) not in self.found:
            self.found[key] = want
            for module in known.modules if known else [key.replace("-", "_")]:
                self.giving[module.partition(".")[0].lower()] = want.name

    def _add_pin(self, pin: WantedPackage) -> None:
        """TensorFlow fails without it, so only the user overrules it."""
        other = self.found.get(pin.name)
        if other and other.firmness is Firmness.FIXED:
            return
        if other and ";" in other.requirement:
            self.found[pin.requirement] = pin
            return
        if other and is_exact(versions_of(other)) and self._keeps_declared_version(other, versions_of(pin)):
            self.found[pin.name] = replace(other, at_least=pin.requirement)
        else:
            loose = versions_of(other) if other and not is_exact(versions_of(other)) else ""
            requirement = pin.name + intersect_specifiers(versions_of(pin), loose)
            self.found[pin.name] = WantedPackage(requirement, Firmness.NEEDED, at_least=pin.requirement)

    def _keeps_declared_version(self, exact: WantedPackage, versions: str) -> bool:
        """Whether TensorFlow takes a declared version."""
        version = versions_of(exact).rpartition("==")[2].partition(",")[0].removesuffix(".*")
        if ";" in exact.requirement or SpecifierSet(versions).contains(version):
            return True
        self.notes.append(
            f"TensorFlow {self.setup.tensorflow.name} does not work with {exact.requirement}, so that version is not "
            "used."
        )
        return False

    def _heed_its_numpy(self) -> None:
        """An earlier patch release may allow a later NumPy than the last one does."""
        release, numpy = self.setup.tensorflow, self.found.get("numpy")
        is_the_last = self.found[TENSORFLOW].requirement.endswith(release.version)
        versions = release.numpy if is_the_last else release.numpy.partition(",")[0]
        is_declared = numpy and numpy.firmness is not Firmness.FIXED and is_exact(versions_of(numpy))
        if numpy and is_declared and not self._keeps_declared_version(numpy, versions):
            self.found["numpy"] = WantedPackage("numpy", Firmness.NEEDED)

    def distribution_of(self, taken: ThirdPartyImport) -> str | None:
        return self.giving.get(taken.root.lower())

    def _firmness(self, name: str) -> Firmness:
        known = distribution_named(name)
        roots = {module.partition(".")[0].lower() for module in (known.modules if known else [name.replace("-", "_")])}
        return (
            Firmness.NEEDED
            if any(one.is_needed and one.root.lower() in roots for one in self.taken)
            else Firmness.SPARE
        )

    def _declared(self, package: str, release: str) -> DeclaredRequirement | None:
        """If it is of that release."""
        own = (one for one in self.survey.stated if package_of(one) == package and one.versions)
        return next((one for one in own if allows(one.versions, release)), None)

    def _tensorflow(self, python: str | None) -> WantedPackage:
        """A declared patch release is taken on Linux, which has a wheel of each."""
        release = self.setup.tensorflow
        distribution, version = installing.requirements_of(release, None, self.platform, python)[0].split("==")
        declared = self._declared(TENSORFLOW, release.name)
        if declared and self.platform == "linux":
            pinned = re.fullmatch(r"==(\d+\.\d+\.\d+)(\.\*)?", declared.versions)
            version = pinned[1] if pinned and pinned[1] <= version and pinned[1] not in WITHDRAWN else version
            distribution += "[and-cuda]" if "[and-cuda]" in declared.requirement else ""
        gpu = installing.gpu_requirement(release, self.platform)
        if gpu and gpu.startswith("tensorflow-gpu") and any(one.name == "tensorflow-gpu" for one in self.survey.stated):
            flag = f"--with tensorflow-gpu=={version}"
            self.notes.append(f"The script will use only the CPU. If CUDA {release.cuda} is installed, add {flag}.")
        return WantedPackage(f"{distribution}=={version}", Firmness.FIXED, is_dated=False)

    def _keras(self, release: Release, bound: str | None) -> WantedPackage:
        declared = self._declared(KERAS, release.name)
        if declared and is_exact(declared.versions):
            return WantedPackage(KERAS + declared.versions, Firmness.NEEDED, is_dated=False)
        is_bounded = bound and release.version not in SpecifierSet(bound)
        return WantedPackage(f"{KERAS}=={release.name}.*" + (f",{bound}" if is_bounded else ""), Firmness.NEEDED)

    def _add_declared(self, stated: DeclaredRequirement, bounds: dict[str, str]) -> None:
        is_pythons = stated.name in STANDARD and stated.name not in BACKPORTS
        if is_pythons or package_of(stated) in (TENSORFLOW, KERAS) or NEVER_TAKEN.fullmatch(stated.name):
            return
        known, requirement = distribution_named(stated.name), stated.requirement
        is_a_companion = any(one.package == stated.name for one in installing.companions())
        if known and stated.name in NOT_ON_THE_INDEX:
            requirement = known.name + (stated.versions if stated.name in NAMES_OF_CONDA else "")
        if (stated.is_from_elsewhere and not (known or is_a_companion)) or (is_a_companion and not stated.versions):
            return
        requirement += bounds.get(requirement.lower(), "")
        want = WantedPackage(
            requirement, self._firmness(stated.name), is_dated="==" not in requirement.partition(";")[0]
        )
        if stated.is_from_elsewhere and want.firmness is Firmness.SPARE and known and known.is_large:
            return
        earlier = self.found.get(known.name if known else want.name)
        if earlier and earlier.firmness is not Firmness.FIXED and _go_together(earlier, want):
            self.found[requirement] = want
        self._add(want)

    def _companions(self) -> Iterator[WantedPackage]:
        tensorflow, programs = self.setup.tensorflow, (self.survey.program, self.survey.program_of_the_rest)
        wanted = {one.root for one in self.taken} | {one.name.replace("-", "_") for one in self.survey.stated}
        if numbers_of(tensorflow.name) >= FIRST_WITHOUT_TENSORBOARD:
            uses = (use for program in programs for use in program.every_use)
            wanted |= {"tensorboard" for use in uses if NEEDS_TENSORBOARD.fullmatch(use.name)}
        for companion in (one for one in installing.companions() if one.module in wanted):
            for requirement in companion.requirements_for(tensorflow):
                yield WantedPackage(requirement, self._firmness(companion.package), is_dated=not is_exact(requirement))
        if TF_KERAS in wanted or self.survey.program.is_legacy_keras:
            for release in installing.keras_for(tensorflow, TF_KERAS):
                yield WantedPackage(f"{TF_KERAS}=={release.version}", Firmness.NEEDED, is_dated=False)

    def _imported(self, bounds: dict[str, str]) -> Iterator[WantedPackage]:
        for one in self.taken:
            known = distribution_giving(one.name)
            if (
                known
                and known.name not in self.found
                and (not known.is_large or (one.is_reached and not one.is_guarded))
            ):
                yield WantedPackage(
                    canonicalize_name(known.name) + bounds.get(known.name, ""), self._firmness(known.name)
                )

    def _loaded_late(self, bounds: dict[str, str]) -> Iterator[WantedPackage]:
        programs = (self.survey.program, self.survey.program_of_the_rest)
        names = {one.name for one in self.taken} | {use.name for program in programs for use in program.every_use}
        for package, pattern in LOADED_LATE.items():
            if any(map(pattern.fullmatch, names)):
                yield WantedPackage(package + bounds.get(package, ""), Firmness.SPARE)
