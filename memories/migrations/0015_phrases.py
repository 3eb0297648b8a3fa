"""Stores the site's own messages with their codes and parameters."""

from django.db import migrations, models

from accounts.migrations._phrases import recover, to_jsonb


class Migration(migrations.Migration):
    dependencies = [("memories", "0014_conflicts")]

    operations = [
        migrations.RemoveConstraint("memory", "forgotten_is_blank"),
        to_jsonb("memories", "memory", "rationale"),
        to_jsonb("memories", "rule", "reason"),
        to_jsonb("memories", "ruleversion", "reason"),
        migrations.AddConstraint(
            "memory",
            models.CheckConstraint(
                condition=~models.Q(status="forgotten")
                | models.Q(content="", fingerprint="", topic="", quote="", rationale=""),
                name="forgotten_is_blank",
            ),
        ),
        recover("memories", "memory", "rationale", "why."),
        recover("memories", "rule", "reason", "why."),
        recover("memories", "ruleversion", "reason", "why."),
    ]
