from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0017_subjects"),
    ]

    operations = [
        migrations.AddField(
            model_name="preferences",
            name="mail_reminders",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="preferences",
            name="web_search",
            field=models.BooleanField(db_default=True, default=True),
        ),
    ]
