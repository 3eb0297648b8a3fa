"""Stores the site's own messages with their codes and parameters."""

from django.db import migrations

from accounts.migrations._phrases import recover, to_jsonb


class Migration(migrations.Migration):
    dependencies = [("accounts", "0008_caps_and_site_log")]

    operations = [
        to_jsonb("accounts", "auditevent", "subject"),
        recover("accounts", "auditevent", "subject", "log."),
    ]
