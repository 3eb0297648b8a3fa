from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0002_teams"),
    ]

    operations = [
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
    ]
