import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0002_teams"),
        ("memories", "0004_connections_and_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=255)),
                ("source", models.CharField(blank=True, max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("ready", "Ready"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("undoing", "Undoing"),
                            ("undone", "Undone"),
                        ],
                        max_length=10,
                    ),
                ),
                ("stored", models.BooleanField(default=False)),
                ("pasted", models.BooleanField(default=False)),
                ("user_id", models.TextField(blank=True)),
                ("include_deleted", models.BooleanField(default=False)),
                ("preview", models.JSONField(default=dict)),
                ("position", models.IntegerField(default=0)),
                ("percent", models.SmallIntegerField(default=0)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("chats", models.IntegerField(default=0)),
                ("messages", models.IntegerField(default=0)),
                ("memories", models.IntegerField(default=0)),
                ("skipped", models.IntegerField(default=0)),
                ("failed", models.IntegerField(default=0)),
                ("errors", models.JSONField(default=list)),
                ("warnings", models.JSONField(default=list)),
                ("settings_filled", models.JSONField(default=dict)),
                ("learning_began", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="do_not_learn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="local_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="model",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="conversation",
            name="origin_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="relayed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="message",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="origin_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="urgency",
            field=models.SmallIntegerField(
                choices=[(-1, "Backlog"), (0, "When Due"), (1, "Soon"), (2, "Asked For")], default=0
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="role",
            field=models.CharField(
                choices=[("user", "User"), ("assistant", "Assistant"), ("tool", "Tool")],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("origin_id__isnull", False)),
                fields=["origin_id"],
                name="chats_by_origin",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("import_id__isnull", False)),
                fields=["import_id"],
                name="chats_by_import",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("origin_id__isnull", False)),
                fields=["origin_id"],
                name="messages_by_origin",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("import_id__isnull", False)),
                fields=["import_id"],
                name="messages_by_import",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=["space", "external_id"],
                name="from_outside",
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="space",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.space"
            ),
        ),
    ]
