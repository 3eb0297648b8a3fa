from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0004_connections_and_key_scopes"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="origin_id",
            field=models.UUIDField(null=True),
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
    ]
