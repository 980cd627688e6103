"""The user's settings of pip and conda, as variables that uv and py-rattler read. Neither reads those files itself."""

import configparser
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from tfindex.common.cache.places import ACTIVATION_VARIABLES
from tfindex.common.errors import TfindexError

CHANNEL = "conda-forge"
YES = ("1", "true", "yes", "on")


def _pip_files() -> list[Path]:
    """In pip's order: a later one wins."""
    variables, home = os.environ, Path.home()
    chosen = variables.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    if sys.platform == "win32":
        name, shared = "pip.ini", [Path(variables.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        own = [home / "pip", Path(variables.get("APPDATA", home), "pip")]
    else:
        name, folders = "pip.conf", variables.get("XDG_CONFIG_DIRS", "/etc/xdg").split(os.pathsep)
        shared = [*(Path(folder, "pip") for folder in folders), Path("/etc"), Path("/Library/Application Support/pip")]
        own = [home / ".pip", Path(variables.get("XDG_CONFIG_HOME", home / ".config"), "pip")]
        own.append(home / "Library/Application Support/pip")
    sites = [Path(sys.prefix), *(Path(variables[key]) for key in ACTIVATION_VARIABLES if variables.get(key))]
    folders_read = [*shared, *([] if chosen and os.path.exists(chosen) else own), *sites]
    return [folder / name for folder in folders_read] + ([Path(chosen)] if chosen else [])


def pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_files(), encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        source = getattr(error, "source", "one of the files that `pip config debug` lists")
        raise TfindexError(f"pip's settings in {source} cannot be read. Fix that file, and save it as UTF-8.") from None
    pairs = [pair for section in ("global", "install") if parser.has_section(section) for pair in parser.items(section)]
    pairs += [(key.removeprefix("PIP_"), value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in pairs if value}


def _existing_locations(places: str) -> list[str]:
    """Splits a list of package locations and drops the local ones that do not exist.

    pip ignores those, but uv fails on them.
    """

    def exists(place: str) -> bool:
        if place.startswith("file:"):
            return os.path.exists(url2pathname(urlsplit(place).path))
        return "://" in place or os.path.exists(place)

    return [place if "://" in place else os.path.abspath(place) for place in places.split() if exists(place)]


def _with_proxy(proxy: str | None, certificates: object) -> dict[str, str]:
    found = {"SSL_CERT_FILE": certificates} if isinstance(certificates, str) and os.path.isfile(certificates) else {}
    return found | (dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy) if proxy else {})


def variables_for_uv() -> dict[str, str]:
    """Addresses may hold passwords, so they stay off the command line. What the user has set for uv itself wins."""
    pip = pip_settings()
    extra = _existing_locations(pip.get("extra-index-url", ""))
    has_own_index = "UV_INDEX_URL" in os.environ
    translated = {
        "UV_DEFAULT_INDEX": "" if has_own_index else pip.get("index-url", ""),
        "UV_INDEX": " ".join(extra),
        "UV_INDEX_STRATEGY": "unsafe-best-match" if extra else "",  # As pip chooses among several.
        "UV_FIND_LINKS": ",".join(_existing_locations(pip.get("find-links", ""))),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": (pip.get("timeout") or pip.get("default-timeout", "")).partition(".")[0],
        "UV_SYSTEM_CERTS": "1",  # pip trusts the system's certificates too.
        "SSL_CLIENT_CERT": pip.get("client-cert", ""),
    }
    known = {name: value for name, value in translated.items() if value}
    return known | dict(os.environ) | _with_proxy(pip.get("proxy"), pip.get("cert"))


def uses_no_index() -> bool:
    return pip_settings().get("no-index", "").lower() in YES


def _conda_settings() -> dict[str, Any]:
    variables, home = os.environ, Path.home()
    roots = [Path(variables[key]) for key in ("CONDA_ROOT", "MAMBA_ROOT_PREFIX") if variables.get(key)]
    roots += [Path(variables["CONDA_EXE"]).parent.parent] if variables.get("CONDA_EXE") else []
    folders = [Path("/etc/conda"), *roots, home / ".config" / "conda", home / ".conda", home]
    folders += [Path(variables["CONDA_PREFIX"])] if variables.get("CONDA_PREFIX") else []
    files = [folder / name for folder in folders for name in (".condarc", "condarc", ".mambarc")]
    files += [Path(variables["CONDARC"])] if variables.get("CONDARC") else []
    settings: dict[str, Any] = {}
    for file in filter(Path.is_file, files):
        try:
            settings |= yaml.safe_load(file.read_bytes()) or {}
        except (OSError, yaml.YAMLError, TypeError, ValueError):
            raise TfindexError(f"conda's settings in {file} cannot be read. Fix that file.") from None
    if alias := variables.get("CONDA_CHANNEL_ALIAS"):
        settings["channel_alias"] = alias
    return settings


def conda_channel() -> str:
    """The address of the user's mirror of conda-forge, or else its plain name."""
    settings = _conda_settings()
    listed = [*(settings.get("mirrored_channels") or {}).get(CHANNEL, ()), *(settings.get("channels") or ())]
    addresses = [str(one).rstrip("/") for one in listed if str(one).rstrip("/").endswith("/" + CHANNEL)]
    base = (settings.get("custom_channels") or {}).get(CHANNEL) or settings.get("channel_alias")
    return addresses[0] if addresses else f"{base.rstrip('/')}/{CHANNEL}" if base else CHANNEL


def variables_for_conda() -> dict[str, str]:
    settings = _conda_settings()
    proxies = settings.get("proxy_servers") or {}
    proxy = proxies.get("https") or proxies.get("http") or pip_settings().get("proxy")
    return dict(os.environ) | _with_proxy(proxy, settings.get("ssl_verify"))
