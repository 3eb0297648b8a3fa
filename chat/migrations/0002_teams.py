import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0001_initial"),
        ("memories", "0003_teams"),
    ]

    operations = [
        migrations.AddField(
            model_name="contextitem",
            name="rule",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memories.rule",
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
                    ("profile", "Your profile"),
                    ("insights", "Insights"),
                    ("recent_chats", "Recent chats"),
                    ("related_history", "Related history"),
                    ("earlier_in_chat", "Summary of this chat"),
                    ("this_chat", "This chat"),
                ],
                max_length=20,
            ),
        ),
    ]
