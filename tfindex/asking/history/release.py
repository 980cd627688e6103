"""`history 1.15`: what a release needs, and the lines that install it."""

import re

from tfindex.asking.history.answers import ReleaseFacts
from tfindex.common.history import installing
from tfindex.common.history.installing import Companion
from tfindex.common.history.releases import TENSORFLOW, Release, numbers_of, releases_of

PYTHON = re.compile(r"(?:c?python|py|cp)[\s=-]*([23])\.?(\d{1,2})(?:\.[\dx*]+)?", re.I)
FIRST_CUDA_OF_CONDA, FIRST_CUDA_FOR_RTX_30 = (10, 0), (11, 0)


def python_in(typed: str) -> str | None:
    found = PYTHON.fullmatch(typed.strip())
    return f"{found[1]}.{found[2]}" if found else None


def releases_for_python(python: str) -> dict[str, list[str]]:
    """By platform."""
    found: dict[str, list[str]] = {platform: [] for platform in installing.PLATFORM_TITLES}
    for release in releases_of(TENSORFLOW):
        for platform, pythons in installing.every_python_of(release).items():
            found[platform] += [release.name] if python in pythons else []
    return found


def release_facts(release: Release) -> ReleaseFacts:
    tensorflows, platform = installing.tensorflows_for(release), installing.this_platform()
    tensorflow = tensorflows[-1]

    def allowed(pythons: list[str]) -> list[str]:
        return [python for python in pythons if release == tensorflow or installing.runs_on(release, python)]

    python = installing.best_python(tensorflow, allowed(installing.pythons_of(tensorflow, platform)))
    requirements = installing.requirements_of(release, platform=platform)
    fitting = [one for one in installing.companions() if one.release_for(tensorflow)]
    _, *earlier = installing.wheels_of(tensorflow, "linux")
    return ReleaseFacts(
        package=release.package,
        release=release.name,
        version=release.version,
        tensorflow=[one.name for one in tensorflows],
        keras=[one.name for one in installing.keras_for(release)] if release == tensorflow else [],
        cuda=tensorflow.cuda,
        cudnn=tensorflow.cudnn,
        pythons={name: allowed(pythons) for name, pythons in installing.every_python_of(tensorflow).items()},
        platform=platform,
        python=python,
        requirements=requirements,
        install=installing.install_lines(installing.environment_name(release), python, requirements, platform),
        companions={one.package: str(one.release_for(tensorflow)) for one in fitting},
        companion_lines={one.package: _companion_line(one, tensorflow, platform, python) for one in fitting},
        earlier_patches={one: wheels.version for wheels in earlier for one in allowed(wheels.pythons)},
        numpy=_numpy_of(tensorflow),
        gpu_install=_gpu_lines(tensorflow, requirements, platform),
        gpu_note=_gpu_note(tensorflow, platform),
    )


def _numpy_of(tensorflow: Release) -> str:
    """What the wheel asks for, and the pin where that sets no upper end."""
    pins = [pin.removeprefix("numpy") for pin in tensorflow.pins.split() if pin.startswith("numpy")]
    return tensorflow.numpy if "<" in tensorflow.numpy else ",".join([tensorflow.numpy, *pins])


def _companion_line(companion: Companion, tensorflow: Release, platform: str, python: str) -> str:
    pythons, line = (
        companion.pythons_for(tensorflow, platform),
        installing.pip_line(companion.requirements_for(tensorflow)),
    )
    if python in pythons or not installing.pythons_of(tensorflow, platform):
        return line
    if pythons:
        return f"{companion.package} needs Python {' or '.join(pythons)}, and there: {line}"
    return f"{companion.package} has no wheel for {installing.PLATFORM_TITLES[platform]}."


def _gpu_lines(tensorflow: Release, requirements: list[str], platform: str) -> list[str]:
    if not (own := installing.gpu_requirement(tensorflow, platform)):
        return []
    libraries = f"conda install -y -c conda-forge cudatoolkit={tensorflow.cuda} cudnn={_cudnn_of_conda(tensorflow)}"
    finding = ["export LD_LIBRARY_PATH=$CONDA_PREFIX/lib:$LD_LIBRARY_PATH"] if platform == "linux" else []
    is_with_conda = numbers_of(tensorflow.cuda) >= FIRST_CUDA_OF_CONDA and "[" not in own
    return [*([libraries, *finding] if is_with_conda else []), installing.pip_line([own, *requirements[1:]])]


def _cudnn_of_conda(tensorflow: Release) -> str:
    """conda-forge lacks some minor releases. A later one of the same major release serves."""
    return tensorflow.cudnn.partition(".")[0]


def _gpu_note(tensorflow: Release, platform: str) -> str | None:
    if platform == "windows" and not installing.gpu_requirement(tensorflow, platform):
        return "Windows itself has GPU support only up to 2.10. For this release, use WSL 2."
    if not installing.gpu_requirement(tensorflow, platform):
        return f"Its wheel for {installing.PLATFORM_TITLES[platform]} has no CUDA."
    notes = []
    if numbers_of(tensorflow.cuda) < FIRST_CUDA_OF_CONDA:
        notes.append(f"Install CUDA {tensorflow.cuda} and cuDNN {tensorflow.cudnn} from NVIDIA first.")
    if numbers_of(tensorflow.cuda) < FIRST_CUDA_FOR_RTX_30:
        notes.append(
            "This CUDA version does not support RTX 30 cards, the A100 or later ones; those need TensorFlow 2.4 or "
            "later."
        )
    return " ".join(notes) or None
