from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0003_connections_and_key_scopes"),
        ("memories", "0004_connections_and_key_scopes"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="last_exchange",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AlterField(
            model_name="message",
            name="role",
            field=models.CharField(
                choices=[("user", "User"), ("assistant", "Assistant"), ("tool", "Tool")],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("last_exchange", ""), _negated=True),
                fields=["last_exchange"],
                name="relayed",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=["space", "external_id"],
                name="from_outside",
            ),
        ),
    ]
