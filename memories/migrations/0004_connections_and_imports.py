import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_teams"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelConnection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                ("provider", models.CharField(max_length=20)),
                ("base_url", models.TextField()),
                ("model", models.TextField()),
                ("sealed_key", models.TextField(blank=True)),
                ("window", models.IntegerField()),
                ("tools", models.BooleanField(default=True)),
                ("local", models.BooleanField(default=False)),
                ("is_default", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["created_at"],
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="local_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="memory",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="key_name",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="memory",
            name="local_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="memory",
            name="origin_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="posting",
            name="entry",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memories.entry",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("origin_id__isnull", False)),
                fields=["origin_id"],
                name="memories_by_origin",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("import_id__isnull", False)),
                fields=["import_id"],
                name="memories_by_import",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("local_only", True)), fields=["space"], name="local_memories"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelconnection",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), name="model_names_differ"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelconnection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)),
                fields=("is_default",),
                name="one_default_model",
            ),
        ),
    ]
