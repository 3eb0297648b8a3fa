from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        # Vectors and sketches stay in their rows, and are not fetched from a side table.
        *(
            migrations.RunSQL(statement, migrations.RunSQL.noop)
            for statement in (
                "ALTER TABLE memories_vector ALTER COLUMN value SET STORAGE MAIN",
                "ALTER TABLE memories_sketchblock ALTER COLUMN packed SET STORAGE PLAIN",
            )
        ),
        # Postings are read from their index alone, which is fast only for rows a vacuum has seen.
        migrations.RunSQL(
            "ALTER TABLE memories_posting SET (autovacuum_vacuum_insert_scale_factor = 0.01, "
            "autovacuum_vacuum_scale_factor = 0.02)",
            migrations.RunSQL.noop,
        ),
    ]
