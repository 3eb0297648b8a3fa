import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_teams"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="apikey",
            options={"verbose_name": "key"},
        ),
        migrations.AddField(
            model_name="apikey",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="apikey",
            name="local_only_content",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="apikey",
            name="personal_space",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="apikey",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="accounts.project",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="read_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="import_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="project",
            name="local_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="origin_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="auditevent",
            name="action",
            field=models.CharField(
                choices=[
                    ("team_created", "created the team"),
                    ("invited", "invited"),
                    ("uninvited", "withdrew the invitation of"),
                    ("joined", "joined"),
                    ("role_changed", "changed the role of"),
                    ("removed", "removed"),
                    ("left", "left"),
                    ("rule_added", "added rule"),
                    ("rule_changed", "changed rule"),
                    ("rule_deleted", "deleted rule"),
                    ("offer_declined", "declined an offer from"),
                    ("key_created", "created key"),
                    ("key_revoked", "revoked key"),
                    ("local_only", "set “local models only” for"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Allowance",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "user",
                        "kind",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("since", models.DateTimeField()),
                ("spent", models.IntegerField()),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TokenUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("project", models.CharField(blank=True, max_length=100)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("chat", "Chat"),
                            ("learning", "Learning"),
                            ("embedding", "Embedding"),
                        ],
                        max_length=10,
                    ),
                ),
                ("model", models.TextField()),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("user", "day", "team", "project", "purpose", "model"),
                        name="one_row_a_day",
                        nulls_distinct=False,
                    )
                ],
            },
        ),
        # Every request writes to it, and a crash may lose it: there is no need to wait for the disk.
        migrations.RunSQL("ALTER TABLE accounts_allowance SET UNLOGGED", migrations.RunSQL.noop),
    ]
