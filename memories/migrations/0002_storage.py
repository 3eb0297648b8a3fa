from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        # Vectors stay in their rows, and are not fetched from a side table one by one.
        migrations.RunSQL(
            "ALTER TABLE memories_vector ALTER COLUMN value SET STORAGE MAIN",
            migrations.RunSQL.noop,
        ),
        # Searches read indexes alone, which is fast only for rows that a vacuum has seen.
        *(
            migrations.RunSQL(
                f"ALTER TABLE {table} SET (autovacuum_vacuum_insert_scale_factor = 0.01, "
                "autovacuum_vacuum_scale_factor = 0.02)",
                migrations.RunSQL.noop,
            )
            for table in ("memories_entry", "memories_posting", "memories_vector")
        ),
    ]
