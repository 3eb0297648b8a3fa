"""The embedded PostgreSQL, migrating, backups and restores."""
