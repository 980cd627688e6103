"""TensorFlow's own repository, and the revision in it that an installation was built from."""

import re

REPOSITORY = "https://github.com/tensorflow/tensorflow"


def tag_of(version: str) -> str | None:
    """None for a nightly."""
    release = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-?(rc\d+))?(?:\.post\d+|\+.*)?", version)
    return f"v{'-'.join(filter(None, release.groups()))}" if release else None


def commit_in(git_version: str) -> str | None:
    """A nightly has only the commit that ends its `tf.__git_version__`."""
    commit = re.search(r"-g([0-9a-f]{7,40})$", git_version)
    return commit[1] if commit else None
