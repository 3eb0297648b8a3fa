from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chat", "0014_renamed_task")]

    operations = [
        migrations.RemoveIndex("message", "copies"),
        migrations.RenameField("message", "repeats", "copy_of"),
        migrations.AddIndex(
            "message",
            models.Index(
                condition=models.Q(("copy_of__isnull", False)), fields=["copy_of"], name="copies"
            ),
        ),
    ]
