import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0021_queue_and_links"),
        ("memories", "0018_tools_and_reminders"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SearchProvider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=20)),
                ("base_url", models.TextField(blank=True)),
                ("encrypted_key", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="searches_web",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="tool_servers",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.UUIDField(), null=True, size=None
            ),
        ),
        migrations.AddField(
            model_name="toolcall",
            name="error",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="toolcall",
            name="is_suspect",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="toolcall",
            name="server_name",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="toolcall",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("refused", "Refused"),
                    ("failed", "Failed"),
                ],
                db_default="done",
                default="done",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="contextitem",
            name="layer",
            field=models.CharField(
                choices=[
                    ("instructions", "Instructions"),
                    ("rules", "Rules"),
                    ("notes", "Shared notes"),
                    ("session", "Date and device"),
                    ("memories", "Saved memories"),
                    ("tasks", "Open tasks"),
                    ("plans", "Plans"),
                    ("profile", "Your profile"),
                    ("insights", "Insights"),
                    ("recent_chats", "Recent chats"),
                    ("related_history", "Related history"),
                    ("events", "Events that were counted"),
                    ("matches", "Matching sentences"),
                    ("files", "Files"),
                    ("outside", "From the web and outside tools"),
                    ("corrections", "Corrections, beside outdated text"),
                    ("earlier_in_chat", "Summary of this chat"),
                    ("this_chat", "This chat"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="name",
            field=models.CharField(max_length=128),
        ),
        migrations.CreateModel(
            name="PushSubscription",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("endpoint", models.TextField(unique=True)),
                ("public_key", models.TextField()),
                ("secret", models.TextField()),
                ("password_print", models.CharField(max_length=64)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ToolResult",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("url", models.TextField(blank=True)),
                ("title", models.TextField(blank=True)),
                ("content", models.TextField(blank=True)),
                (
                    "call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="chat.toolcall",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="ToolServer",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=30, unique=True)),
                ("url", models.TextField()),
                ("encrypted_key", models.TextField(blank=True)),
                ("tools", models.JSONField(default=list)),
                (
                    "spaces",
                    models.ManyToManyField(related_name="tool_servers", to="memories.space"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="toolcall",
            name="server",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chat.toolserver",
            ),
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("origin_id", models.UUIDField(null=True)),
                ("import_id", models.UUIDField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("reminder", "Remind me"),
                            ("prompt", "Ask the assistant, in a new chat"),
                        ],
                        default="reminder",
                        max_length=10,
                    ),
                ),
                ("content", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("due", "Due"),
                            ("done", "Done"),
                            ("paused", "Paused"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("due_at", models.DateTimeField()),
                ("fires_at", models.DateTimeField(null=True)),
                ("repeat", models.TextField(blank=True)),
                ("starts_at", models.DateTimeField()),
                ("time_zone", models.CharField(max_length=64)),
                ("awaits_mail", models.BooleanField(default=False)),
                ("awaits_push", models.BooleanField(default=False)),
                ("local_only", models.BooleanField(default=False)),
                ("is_hidden", models.BooleanField(default=False)),
                ("failures", models.SmallIntegerField(default=0)),
                ("error", models.JSONField(blank=True, default=str)),
                (
                    "chat",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chat.conversation",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reminders",
                        to="chat.message",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reminders",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "ordering": ["due_at", "id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("origin_id__isnull", False)),
                        fields=["origin_id"],
                        name="reminders_by_origin",
                    ),
                    models.Index(
                        condition=models.Q(("import_id__isnull", False)),
                        fields=["import_id"],
                        name="reminders_by_import",
                    ),
                    models.Index(
                        condition=models.Q(("fires_at__isnull", False)),
                        fields=["fires_at"],
                        name="to_fire",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("awaits_mail", True), ("awaits_push", True), _connector="OR"
                        ),
                        fields=["due_at"],
                        name="unsent",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ToolGrant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tool", models.TextField()),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="chat.toolserver",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
                "constraints": [
                    models.UniqueConstraint(fields=("user", "server", "tool"), name="granted_once")
                ],
            },
        ),
    ]
