class StartupError(Exception):
    """A fault that the operator can mend. The message is one line, and names the fix."""


def first_line(error: BaseException) -> str:
    """Return the gist of another library's error, short enough to quote."""
    lines = str(error).strip().splitlines()
    if lines:
        return lines[0][:200].rstrip(".")
    return type(error).__name__
