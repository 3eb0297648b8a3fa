"""The paths that a rule is limited to. Globs are read as git reads them, with braces besides."""

import re
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from pathspec import GitIgnoreSpec

from accounts.common import text
from accounts.common.phrases import Phrase

MOST_GLOBS = 30
GLOB_LIMIT = 200
# Each of these multiplies the work of a match.
MOST_BRACES = 2
MOST_STARS = 6

_BRACES = re.compile(r"\{([^{}]*)\}")


def split(line: str) -> list[str]:
    """Split a list of globs at commas and line ends, but not within "*.{ts,tsx}"."""
    return [glob.strip() for glob in re.findall(r"(?:\{[^{}]*\}|[^,\n])+", line) if glob.strip()]


def checked(globs: Sequence[str]) -> list[str]:
    cleaned = list(
        dict.fromkeys(
            text.checked(glob, Phrase("what.path", "A path"), GLOB_LIMIT) for glob in globs
        )
    )
    if len(cleaned) > MOST_GLOBS:
        raise ValidationError(_("A rule can name at most %(limit)s paths.") % {"limit": MOST_GLOBS})
    for glob in cleaned:
        too_much = glob.count("{") > MOST_BRACES or len(re.findall(r"\*+", glob)) > MOST_STARS
        if too_much or "\n" in glob or not _is_readable(glob):
            raise ValidationError(
                _("“%(glob)s” is not a usable path pattern. Try one like src/**/*.py.")
                % {"glob": glob}
            )
    return cleaned


def _is_readable(glob: str) -> bool:
    try:
        match([glob], "a")
    except (ValueError, re.error):
        return False
    return True


def match(globs: Sequence[str], path: str) -> bool:
    patterns = [pattern.removeprefix("./") for glob in globs for pattern in _expanded(glob)]
    path = path.replace("\\", "/").removeprefix("file://")
    return any(map(GitIgnoreSpec.from_lines(patterns).match_file, _readings(path)))


def _readings(path: str) -> list[str]:
    """List what a path may be in its repository. An absolute one does not say where that begins."""
    if not re.match(r"[/~]|[A-Za-z]:/|\.\./", path):
        return [path]
    parts = path.split("/")
    return ["/".join(parts[n:]) for n in range(1, len(parts))]


def _expanded(glob: str) -> list[str]:
    if not (braces := _BRACES.search(glob)):
        return [glob]
    options = (glob.replace(braces[0], option.strip(), 1) for option in braces[1].split(","))
    return [pattern for option in options for pattern in _expanded(option)]
