from typing import Any

from django.core.management.commands import makemessages

from accounts.common.translation import MARK


class Command(makemessages.Command):
    """Django's command, with this project's options, so that everyone gets the same file."""

    xgettext_options = [
        *makemessages.Command.xgettext_options,
        f'--keyword=Phrase:1c,2,"{MARK}"',
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        options |= {
            "all": not options["locale"],
            "extensions": ["html", "md", "py"],
            "ignore_patterns": ["tests", "benchmarks", "docs", "CONTRIBUTING.md"],
            "add_location": "never",
            "no_obsolete": True,
            "no_wrap": True,
        }
        super().handle(*args, **options)
