"""Downloads one file. urllib follows redirects and honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY."""

import http.client
import ssl
import urllib.error
import urllib.request
from pathlib import Path

from tfindex.common.errors import TfindexError
from tfindex.making.progress import Progress

TIMEOUT = 30  # Seconds of silence.
MAX_BYTES = 2 * 1024**3  # A release's archive has under 100 MB.
CHUNK = 1 << 18


def download(url: str, target: Path, progress: Progress) -> None:
    way_out = "Or give --source a mirror's URL, or the archive if you fetch it another way."
    scheme, _, address = url.partition("://")
    proxies = {} if urllib.request.proxy_bypass(address.partition("/")[0]) else urllib.request.getproxies()
    proxy = proxies.get(scheme.lower(), "")
    if proxy.lower().startswith("socks"):
        raise TfindexError(
            f"Could not download {url}: your proxy is a SOCKS proxy, which Python cannot use. "
            f"Set {scheme.upper()}_PROXY to its HTTP port. {way_out}"
        )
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
        raise TfindexError(f"Could not download {url}: {cause}. {_advice(cause, proxies, proxy)} {way_out}") from None


def _advice(cause: object, proxies: dict[str, str], proxy: str) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            "This Python likely lacks the certificates, or a proxy replaces them. Set SSL_CERT_FILE to a file of them "
            "(on macOS, run `Install Certificates.command`) and try again."
        )
    if isinstance(cause, urllib.error.HTTPError):
        return "Check the address, or try again later."
    if proxy:
        return "The proxy that is set may be down, or be a SOCKS proxy, which Python cannot use. Check it, then retry."
    if "all" in proxies or "socks" in proxies:
        return "Python uses neither ALL_PROXY nor a SOCKS proxy. Set HTTPS_PROXY to an HTTP proxy and try again."
    return "Try again, with HTTPS_PROXY set if this network needs a proxy."
