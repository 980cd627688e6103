"""Installs packages from a conda channel: `python -m ...conda CHANNEL CACHE PREFIX SPEC...`.

It is a process of its own, since py-rattler takes its proxy from the environment.
"""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def create(channel: str, cache: str, prefix: str, *specs: str) -> None:
    gateway = Gateway(cache_dir=Path(cache, "repodata"))
    records = await solve([channel], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(create(*sys.argv[1:]))
    except Exception as error:  # py-rattler's errors have no common class.
        sys.exit(f"error: {error}")
