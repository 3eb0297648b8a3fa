import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_cache_table"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.SmallIntegerField(
                        choices=[(1, "Memory"), (2, "Message"), (3, "Summary")]
                    ),
                ),
                ("ref", models.UUIDField(unique=True)),
                ("thread", models.UUIDField(null=True)),
                ("speaker", models.CharField(blank=True, max_length=100)),
                ("by_user", models.BooleanField(default=True)),
                ("said_at", models.DateTimeField()),
                ("text", models.TextField()),
                ("traits", models.SmallIntegerField(default=0)),
                ("embedder", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="preferences",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("use_saved_memories", models.BooleanField(default=True)),
                ("reference_chat_history", models.BooleanField(default=True)),
                ("share_session", models.BooleanField(default=True)),
                (
                    "recall_style",
                    models.CharField(
                        choices=[
                            ("automatic", "Automatic"),
                            ("on_demand", "On demand"),
                            ("when_asked", "Only when I ask"),
                        ],
                        default="automatic",
                        max_length=10,
                    ),
                ),
                (
                    "learning",
                    models.CharField(
                        choices=[("off", "Off"), ("review", "Review"), ("automatic", "Automatic")],
                        default="review",
                        max_length=10,
                    ),
                ),
                (
                    "never_learn",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("instructions", models.TextField(blank=True)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("time_zone_chosen", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("use_saved_memories", models.BooleanField(null=True)),
                ("reference_chat_history", models.BooleanField(null=True)),
                ("instructions", models.TextField(null=True)),
                ("use_personal_memories", models.BooleanField(default=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spaces",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spaces",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SketchBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.SmallIntegerField()),
                ("embedder", models.BigIntegerField()),
                ("packed", models.BinaryField()),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "entry",
                        "term",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("term", models.TextField(db_collation="C")),
                ("source", models.SmallIntegerField()),
                ("frequency", models.FloatField()),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entry",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("content", models.TextField()),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("fact", "Fact"),
                            ("preference", "Preference"),
                            ("decision", "Decision"),
                            ("task", "Task"),
                            ("experience", "Experience"),
                            ("procedure", "Procedure"),
                            ("insight", "Insight"),
                        ],
                        default="fact",
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("explicit", "Explicit"),
                            ("extracted", "Extracted"),
                            ("inferred", "Inferred"),
                            ("imported", "Imported"),
                        ],
                        default="explicit",
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("active", "Active"),
                            ("superseded", "Superseded"),
                            ("expired", "Expired"),
                            ("forgotten", "Forgotten"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("topic", models.CharField(blank=True, max_length=60)),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        choices=[("personal", "Personal"), ("project", "Project")],
                        max_length=10,
                    ),
                ),
                ("confidence", models.FloatField(default=1)),
                ("quote", models.TextField(blank=True)),
                ("rationale", models.TextField(blank=True)),
                ("pinned", models.BooleanField(default=False)),
                ("confirmed", models.BooleanField(default=True)),
                ("mentions", models.IntegerField(default=1)),
                ("unjudged", models.BooleanField(default=False)),
                ("said_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("affirmed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("valid_from", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "original",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
                (
                    "successor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="predecessors",
                        to="memories.memory",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="memories.space",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="space",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memories.space",
            ),
        ),
        migrations.CreateModel(
            name="Clash",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("certain", models.BooleanField(default=False)),
                ("settled", models.BooleanField(default=False)),
                (
                    "newer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clashes",
                        to="memories.memory",
                    ),
                ),
                (
                    "older",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.memory",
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
                "verbose_name": "conflict",
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("saved", "Saved"),
                            ("learned", "Learned"),
                            ("suggested", "Suggested"),
                            ("kept", "Kept"),
                            ("edited", "Edited"),
                            ("restored", "Restored"),
                            ("reworded", "Reworded"),
                            ("replaced", "Replaced"),
                            ("expired", "Expired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="memories.memory",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
            options={
                "ordering": ["at", "created_at"],
            },
        ),
        migrations.CreateModel(
            name="Statistics",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "space",
                        "source",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("source", models.SmallIntegerField()),
                ("entries", models.IntegerField(default=0)),
                ("latest", models.DateTimeField(null=True)),
                ("speakers", models.JSONField(default=list)),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "owner",
                        "digest",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("forgotten", models.BooleanField()),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "entry",
                        "chunk",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("chunk", models.SmallIntegerField()),
                ("embedder", models.BigIntegerField()),
                ("value", pgvector.django.halfvec.HalfVectorField()),
                ("sketch", models.BinaryField()),
                (
                    "block",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.sketchblock",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entry",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memories.space",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                fields=("owner", "project"), name="one_space_per_project", nulls_distinct=False
            ),
        ),
        migrations.AddIndex(
            model_name="sketchblock",
            index=models.Index(fields=["space", "source"], name="sketches"),
        ),
        migrations.AddIndex(
            model_name="posting",
            index=models.Index(
                fields=["space", "source", "term", "entry"],
                include=("frequency",),
                name="posting_term",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["space", "status", "-said_at"], name="memories_me_space_i_6b35a7_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status__in", ("active", "proposed"))),
                fields=["space", "topic"],
                name="by_topic",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["space", "fingerprint"], name="memories_me_space_i_7d5ab9_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("unjudged", True)), fields=["space"], name="unjudged"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("kind", "insight"), ("origin", "inferred")),
                fields=["space"],
                name="insights",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "active")), fields=["expires_at"], name="end_dates"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("active", "proposed"))),
                fields=("space", "fingerprint"),
                name="said_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "forgotten"), _negated=True),
                    models.Q(
                        ("content", ""),
                        ("fingerprint", ""),
                        ("quote", ""),
                        ("rationale", ""),
                        ("topic", ""),
                    ),
                    _connector="OR",
                ),
                name="forgotten_is_blank",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["space", "source", "said_at"], include=("id",), name="entry_time"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["thread", "source", "id"], name="entry_thread"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["embedder", "id"], name="entry_embedder"),
        ),
        migrations.AddConstraint(
            model_name="clash",
            constraint=models.UniqueConstraint(fields=("older", "newer"), name="asked_once"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["space", "-at"], name="memories_ch_space_i_8e73d1_idx"),
        ),
    ]
