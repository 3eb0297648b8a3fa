import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0013_hidden_not_erased")]

    operations = [
        migrations.RenameModel("Clash", "Conflict"),
        migrations.RenameModel("RuleClash", "RuleConflict"),
        migrations.AlterField(
            model_name="conflict",
            name="newer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conflicts",
                to="memories.memory",
            ),
        ),
        migrations.AlterField(
            model_name="ruleconflict",
            name="newer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conflicts",
                to="memories.rule",
            ),
        ),
    ]
