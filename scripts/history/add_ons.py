"""Installs and imports each add-on that `tfindex history` names: `python scripts/history/add_ons.py [RELEASE...]`.

It needs uv, and each release's Python on this machine. It prints a line for each, and exits 1 if any fails.
"""

import os
import subprocess
import sys
import tempfile

from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, releases_of
from tfindex.making.environments.pythons import installed_python

USES = {
    "tensorflow_addons": "tensorflow_addons.layers.GroupNormalization",
    "tensorflow_probability": "tensorflow_probability.distributions.Normal(0.0, 1.0).sample()",
    "tensorflow_hub": "tensorflow_hub.__version__",
    "tensorflow_text": "tensorflow_text.WhitespaceTokenizer().tokenize(['a b'])",
    "tensorboard": "import tensorboard.default",
}


def problem_with(release, companion, python, downloads):
    requirements = [*installing.requirements_of(release), *companion.requirements_for(release)]
    code = f"import tensorflow, {companion.module}; {USES[companion.module]}"
    code += f"; assert tensorflow.__version__.startswith('{release.name}.'), tensorflow.__version__"
    with tempfile.TemporaryDirectory(dir=downloads) as folder:
        for command in (
            ["uv", "venv", "--python", installed_python(python), folder],
            ["uv", "pip", "install", "--python", folder, "--only-binary", "grpcio,h5py,numpy,dm-tree", *requirements],
            [os.path.join(folder, "Scripts" if os.name == "nt" else "bin", "python"), "-c", code],
        ):
            ended = subprocess.run(
                command, capture_output=True, text=True, env=os.environ | {"UV_CACHE_DIR": downloads}
            )
            if ended.returncode:
                return " ".join(ended.stderr.strip().splitlines()[-2:])[-300:]
    return None


def main(names):
    failures = 0
    for release in (one for one in releases_of(TENSORFLOW) if one.name in names or not names):
        with tempfile.TemporaryDirectory() as downloads:
            for companion in installing.companions():
                if pythons := companion.pythons_for(release, installing.this_platform()):
                    problem = problem_with(release, companion, installing.best_python(release, pythons), downloads)
                    print(release.name, *companion.requirements_for(release), problem or "works", flush=True)
                    failures += bool(problem)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
