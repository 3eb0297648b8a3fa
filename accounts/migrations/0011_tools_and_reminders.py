from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0010_links"),
    ]

    operations = [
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
                    ("sharing", "changed how notes are shared in"),
                    ("suspended", "suspended"),
                    ("reinstated", "reinstated"),
                    ("admin_added", "gave admin rights to"),
                    ("admin_removed", "took admin rights from"),
                    ("account_deleted", "deleted the account of"),
                    ("address_changed", "changed their address to"),
                    ("caps", "set the limits of"),
                    ("default_caps", "set the limits for new accounts to"),
                    ("signup", "set sign-up to"),
                    ("links_on", "turned on sharing by link"),
                    ("links_off", "turned off sharing by link"),
                    ("model_saved", "saved the model"),
                    ("model_removed", "removed the model"),
                    ("search_set", "set web search to"),
                    ("server_saved", "saved the tool server"),
                    ("server_removed", "removed the tool server"),
                ],
                max_length=20,
            ),
        ),
    ]
