"""Installs PostgreSQL and pgvector from conda-forge."""

import asyncio
import logging
import os
import shutil
from pathlib import Path

from memoryhub.runtime import locks
from memoryhub.runtime.errors import StartupError, first_line

logger = logging.getLogger(__name__)

# A data folder opens only under the major version that made it.
MAJOR_VERSION = 18
PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8"]


def programs(cache_dir: Path) -> Path:
    """Return the folder of PostgreSQL's programs, installing them first if need be."""
    prefix = cache_dir / f"postgresql-{MAJOR_VERSION}"
    # The programs hold their own path, so they cannot be built elsewhere and renamed into place.
    complete = prefix / ".complete"
    with locks.exclusive(cache_dir / "postgresql.lock"):
        if not complete.exists():
            logger.info("Installing PostgreSQL %s with pgvector (once)", MAJOR_VERSION)
            shutil.rmtree(prefix, ignore_errors=True)
            _install(prefix, cache_dir / "conda")
            complete.touch()
    return prefix / "bin"


def _install(prefix: Path, downloads: Path) -> None:
    import rattler  # slow to import, and needed once

    async def solve_and_install() -> None:
        records = await rattler.solve(
            sources=["conda-forge"],
            specs=PACKAGES,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, downloads / "packages", show_progress=False)

    umask = os.umask(0o022)  # another account may have to run these programs
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise StartupError(
            f"Could not download PostgreSQL ({first_line(error)}). Check the network and start "
            "again, or set DATABASE_URL to a PostgreSQL that has pgvector."
        ) from error
    finally:
        os.umask(umask)
    shutil.rmtree(downloads, ignore_errors=True)
