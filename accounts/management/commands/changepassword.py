"""Django's command, which here also revokes the account's keys, as a reset by mail does."""

from typing import Any

from django.contrib.auth.management.commands import changepassword

from accounts.models import User
from accounts.users.passwords import end_other_access


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> str:
        done = super().handle(*args, **options)
        revoked = end_other_access(User.objects.get_by_natural_key(options["username"]))
        return f"{done}. Keys and connected apps that were revoked: {revoked}."
