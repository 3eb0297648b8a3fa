from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_integrations"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="project",
            name="origin_id",
            field=models.UUIDField(null=True),
        ),
    ]
