"""Stores the site's own messages with their codes and parameters."""

from django.db import migrations

from accounts.migrations._phrases import recover, to_jsonb


class Migration(migrations.Migration):
    dependencies = [("chat", "0015_branch_copies")]

    operations = [
        to_jsonb("chat", "message", "error"),
        to_jsonb("chat", "job", "error"),
        recover("chat", "message", "error"),
        recover("chat", "job", "error"),
        recover("chat", "import", "errors"),
        recover("chat", "import", "warnings"),
        recover("chat", "import", "preview"),
    ]
