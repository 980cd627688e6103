"""Downloads one file. urllib follows redirects and honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY."""

import http.client
import urllib.error
import urllib.request
from pathlib import Path

from tfindex.errors import TfindexError
from tfindex.progress import Progress

TIMEOUT = 30  # Seconds of silence.
MAX_BYTES = 2 * 1024**3  # A release's archive has under 100 MB.
CHUNK = 1 << 18


def download(url: str, target: Path, progress: Progress) -> None:
    try:
        with urllib.request.build_opener().open(url, timeout=TIMEOUT) as response, target.open("wb") as file:
            promised = response.length
            advance = progress.step("Downloading the sources", promised)
            while chunk := response.read(CHUNK):
                advance(file.write(chunk))
                if max(file.tell(), promised or 0) > MAX_BYTES:
                    raise ValueError(f"it is larger than {MAX_BYTES >> 30} GB")
            if promised and file.tell() < promised:
                raise ValueError("the connection closed early")
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = error.reason if type(error) is urllib.error.URLError else error
        raise TfindexError(
            f"Could not download {url}: {cause}. Try again, set HTTPS_PROXY, or fetch the archive "
            "another way and pass it with --source."
        ) from None
