"""Small pieces of wording that the faces share."""

from tfindex.common.history.releases import in_words, release_mask, with_title


def spans_in_words(package: str, releases: list[str]) -> str:
    """For the releases as an answer lists them."""
    return in_words(package, release_mask(package, ",".join(releases)))


def titled_spans(package: str, releases: list[str]) -> str:
    return with_title(package, release_mask(package, ",".join(releases)))


def marked(name: str, is_unsure: bool) -> str:
    return f"{name}?" if is_unsure else name
