"""The `memoryhub` command. Django is set up only once the arguments have been read."""

import argparse
import keyword
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import django
from django.core.exceptions import ObjectDoesNotExist, ValidationError

from memoryhub.runtime.errors import StartupError


def main(argv: Sequence[str] | None = None) -> None:
    argv = list(sys.argv[1:] if argv is None else argv)
    # Everything after "manage" is Django's to read, "--help" included.
    if argv[:1] == ["manage"]:
        options = {"command": "manage", "arguments": argv[1:]}
    else:
        options = vars(_parser().parse_args(argv))
    if options["command"] == "pull-rules":
        return _pull_rules(options)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    if "host" in options:
        os.environ["MEMORYHUB_HOST"] = str(options["host"])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, and stop PostgreSQL
    try:
        django.setup()
        from memoryhub import commands

        name = str(options.pop("command")).replace("-", "_")
        getattr(commands, f"{name}_" if keyword.iskeyword(name) else name)(**options)
    except StartupError as error:
        sys.exit(f"memoryhub: {error}")
    except ValidationError as error:
        sys.exit(f"memoryhub: {' '.join(error.messages)}")
    except ObjectDoesNotExist as error:
        sys.exit(f"memoryhub: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    return None


def _pull_rules(options: dict[str, Any]) -> None:
    """Run the one command that needs no site on this machine, and so loads no settings."""
    from memoryhub import pull_rules

    del options["command"]
    try:
        pull_rules.run(**options)
    except (StartupError, OSError) as error:
        sys.exit(f"memoryhub: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("memoryhub", description="An AI chat that remembers you.")
    parser.add_argument("--version", action="version", version=version("memoryhub"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="start the site, with its database and models")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=_port, default=8000, help="default: %(default)s")

    serve.add_argument("--only", choices=["web", "worker"], help="for a site on several machines")

    create_user = commands.add_parser("create-user", help="make an account")
    create_user.add_argument("email")
    create_user.add_argument("--password", help="asked for if left out")

    create_key = commands.add_parser("create-key", help="print a new API key for an account")
    create_key.add_argument("email")

    bring = commands.add_parser("import", help="import a file into an account")
    bring.add_argument("email")
    bring.add_argument("file", type=Path)
    bring.add_argument("--project", help="its name or id; the personal space if left out")
    bring.add_argument("--user-id", default="", help="whose memories to take from a mem0 file")

    pull = commands.add_parser("pull-rules", help="write a project's rules into a repository")
    pull.add_argument("folder", type=Path, nargs="?", default=Path(), help="default: this one")
    pull.add_argument("--url", default=os.environ.get("MEMORYHUB_URL", ""), help="the site")
    pull.add_argument("--project", default="", help="its name or id, if the key reaches several")
    pull.add_argument("--format", choices=["agents", "claude", "cursor"], default="agents")
    pull.add_argument("--check", action="store_true", help="write nothing; fail if not current")
    pull.add_argument("--force", action="store_true", help="overwrite uncommitted text")

    commands.add_parser("run-jobs", help="do all outstanding background work now")
    backup = commands.add_parser(
        "backup", help="write the whole site to a file, also while serving"
    )
    backup.add_argument("file", type=Path)
    restore = commands.add_parser("restore", help="fill an empty site from a backup")
    restore.add_argument("file", type=Path)
    restore.add_argument(
        "--journal", type=Path, help="the old site's journal.jsonl, if it has moved"
    )
    restore.add_argument("--keep-keys", action="store_true", help="even if there is no journal")
    commands.add_parser("doctor", help="check the database, models and queue")
    demo = commands.add_parser("demo", help="fill an account with invented data")
    demo.add_argument("email", nargs="?", default="demo@example.com", help="default: %(default)s")
    commands.add_parser("manage", help="run one of Django's commands")
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
