"""Finds the rule files among a repository's files."""

import re
import zipfile
import zlib
from collections.abc import Iterator

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from accounts.common import text_files
from accounts.common.text_files import TextFile
from memories.rules.files import MOST_FILES

# The page's script applies this too, so that it need not upload a whole folder.
RULE_FILE = (
    r"^(?!(?:.*/)?(?:node_modules|vendor|\.venv|\.git|__MACOSX)/)(?:.*/)?(?:AGENTS\.md|CLAUDE\.md"
    r"|\.cursorrules|\.windsurfrules|[^/]+\.mdc|[^/]+[.-]instructions\.md|\.claude/rules/.+\.md)$"
)


def read(upload: UploadedFile, path: str) -> list[TextFile]:  # type: ignore[type-arg]
    """Read one rule file, which lies at `path`, or all those in a zip."""
    if not path.lower().endswith(".zip"):
        return [text_files.read(path, upload.read(text_files.SIZE_LIMIT + 1))]
    try:
        found = list(_in_a_zip(zipfile.ZipFile(upload)))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise ValidationError(
            _("%(name)s is damaged, or has a password.") % {"name": path}
        ) from None
    if not found:
        raise ValidationError(_("%(name)s holds no rule files.") % {"name": path})
    return found


def _in_a_zip(archive: zipfile.ZipFile) -> Iterator[TextFile]:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    tops = {name[: name.find("/") + 1] for name in names}
    # A repository is usually zipped inside one folder of its own name.
    root = tops.pop() if len(tops) == 1 and not names[0].startswith(".") else ""
    wanted = [name for name in names if re.match(RULE_FILE, name.removeprefix(root))]
    for name in wanted[: MOST_FILES + 1]:  # One more is refused.
        with archive.open(name) as member:
            data = member.read(text_files.SIZE_LIMIT + 1)
        if data.strip():
            yield text_files.read(name.removeprefix(root), data)
