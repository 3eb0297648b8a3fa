from typing import Any

from django.db import migrations, models


def mark_outdated(apps: Any, schema_editor: Any) -> None:
    files = apps.get_model("chat", "Attachment").objects.filter(kind__in=["pdf", "word", "excel"])
    files.exclude(status="reading").update(is_outdated=True)


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0019_events"),
    ]

    operations = [
        migrations.AddField(
            model_name="attachment",
            name="is_outdated",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="attachment",
            name="is_recognised",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="attachment",
            name="tiles",
            field=models.IntegerField(db_default=1, default=1),
        ),
        migrations.AlterField(
            model_name="attachment",
            name="kind",
            field=models.CharField(
                choices=[
                    ("text", "Text"),
                    ("csv", "Table"),
                    ("pdf", "PDF"),
                    ("word", "Word document"),
                    ("excel", "Spreadsheet"),
                    ("slides", "Presentation"),
                    ("picture", "Picture"),
                ],
                default="text",
                max_length=10,
            ),
        ),
        migrations.RunPython(mark_outdated, migrations.RunPython.noop),
    ]
