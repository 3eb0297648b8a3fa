import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from memoryhub.runtime.errors import StartupError


def stored_secret_key(data_dir: Path) -> str:
    """Return the site's secret key, generated on first use."""
    path = data_dir / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=data_dir) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # A link never overwrites, so two first starts agree on one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    if key := path.read_text().strip():
        return key
    raise StartupError(f"{path} is empty. Restore it, or delete it to have a new key made.")
