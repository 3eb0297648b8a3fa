"""Backups: every table as of one moment, with the migrations that had shaped it.

They need no pg_dump, so one that is made on any server restores to any other.
"""

import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from psycopg import Error as PsycopgError

from accounts import journal
from accounts.models import ApiKey, User
from memoryhub import environment
from memoryhub.runtime.database import replay, startup
from memoryhub.runtime.errors import StartupError, first_line

FORMAT = "memoryhub-backup"
VERSION = 1
MANIFEST = "manifest.json"
LEFT_OUT = {"cache", "accounts_allowance", "django_q_ormq", "django_migrations"}

_quoted = connection.ops.quote_name


def write(path: Path, secret_key: str | None) -> None:
    """Write a backup, also while serving. It appears once whole, and only its owner can read it."""
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                _dump(archive, secret_key)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, finished := Path(f"{draft.name}.whole"))
        try:
            finished.replace(path)
        finally:
            finished.unlink(missing_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot write {path} ({error.strerror}).") from error


def _dump(archive: zipfile.ZipFile, secret_key: str | None) -> None:
    mark = journal.mark_backup()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        tables = {}
        for table in sorted(
            set(connection.introspection.django_table_names(only_existing=True)) - LEFT_OUT
        ):
            columns = [
                c.name for c in connection.introspection.get_table_description(cursor, table)
            ]
            with (
                archive.open(f"{table}.tsv", "w", force_zip64=True) as file,
                cursor.copy(f"COPY {_target(table, columns)} TO STDOUT") as rows,
                io.BufferedWriter(file, 1 << 20) as buffered,
            ):
                for row in rows:
                    buffered.write(row)
            tables[table] = columns
        cursor.execute(
            "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = "
            "current_schema() AND last_value IS NOT NULL"
        )
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "made_at": timezone.now().isoformat(),
            "sequences": dict(cursor.fetchall()),
            "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
            "tables": tables,
            "secret_key": secret_key,
            "journal": {"path": str(settings.JOURNAL.resolve()), "mark": mark},
        }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))


def _target(table: str, columns: list[str]) -> str:
    return f"{_quoted(table)} ({', '.join(map(_quoted, columns))})"


def restore(path: Path, journal_path: Path | None, *, keep_keys: bool) -> list[str]:
    """Restore into an empty database, all or nothing. Return what the operator should know."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            startup.connect()
            startup.check_server()
            found = _find_journal(manifest, journal_path)
            with transaction.atomic():
                _shape(manifest)
                _fill(archive, manifest)
                call_command("migrate", interactive=False, verbosity=0)
                # Passages' ids and tombstones are hashed with it.
                settings.SECRET_KEY = manifest["secret_key"] or settings.SECRET_KEY
                news = _catch_up(*found) if found else _without_a_journal(keep_keys)
                return [*news, _take_secret_key(manifest["secret_key"])]
    except OSError as error:
        raise StartupError(f"Cannot read {path} ({error.strerror}).") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError) as error:
        raise StartupError(
            f"{path} is no MemoryHub backup, or is damaged. Nothing was restored."
        ) from error
    except (DatabaseError, PsycopgError) as error:
        raise StartupError(
            f"The database refused the backup ({first_line(error)}). Nothing was restored."
        ) from error


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = dict(json.loads(archive.read(MANIFEST)))
    if manifest["format"] != FORMAT:
        raise ValueError(FORMAT)
    return manifest


def _find_journal(
    manifest: dict[str, Any], named: Path | None
) -> tuple[Path, list[journal.Entry]] | None:
    """Find the journal that goes on from a backup: the named one, this site's, or where it was."""
    own = manifest.get("journal")
    paths = [named] if named else [settings.JOURNAL, *([Path(own["path"])] if own else [])]
    found = [(path, journal.since(path, own["mark"])) for path in paths] if own else []
    if usable := [(path, entries) for path, entries in found if entries is not None]:
        return max(usable, key=lambda pair: len(pair[1]))
    if named:
        raise StartupError(f"{named} is not the journal of this backup. Nothing was restored.")
    return None


def _catch_up(path: Path, entries: list[journal.Entry]) -> list[str]:
    problems = replay.apply(entries)
    if entries:
        Session.objects.all().delete()
    if path.resolve() != settings.JOURNAL.resolve():
        settings.JOURNAL.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.copy(path, settings.JOURNAL)
    return [f"What was erased or revoked since stays so, by the journal {path}.", *problems]


def _without_a_journal(keep_keys: bool) -> list[str]:
    Session.objects.all().delete()
    warning = (
        "No journal was found, so whatever was forgotten, deleted or revoked since this backup "
        "is back. To prevent that, restore it again with --journal."
    )
    if keep_keys or not ApiKey.objects.all().delete()[0]:
        return [warning]
    return [warning, "All keys and grants were revoked. With --keep-keys they would work again."]


def _shape(manifest: dict[str, Any]) -> None:
    """Give the database the tables that the backup had. Later migrations follow as usual."""
    applied = {(app, name) for app, name in manifest["migrations"]}
    loader = MigrationExecutor(connection).loader
    replaced = {old for migration in loader.replacements.values() for old in migration.replaces}
    if manifest["version"] > VERSION or applied - loader.disk_migrations.keys() - replaced:
        raise StartupError("This backup is from a later MemoryHub. Upgrade first.")
    _make_room(loader)
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    order = dict.fromkeys(key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf))
    executor.migrate([], [(graph.nodes[key], False) for key in order if key in applied])


def _make_room(loader: MigrationLoader) -> None:
    """Drop the tables of a site that was started and never used, and never anyone else's."""
    ours = {*connection.introspection.django_table_names(), *LEFT_OUT}
    in_the_way = ours.intersection(connection.introspection.table_names())
    apps = {app for app, _ in loader.applied_migrations}
    fix = "Restore into an empty data folder or database."
    if in_the_way and not ("memories" in apps and apps <= loader.migrated_apps):
        raise StartupError(f"This database holds another program's tables. {fix}")
    if in_the_way and User.objects.exists():
        raise StartupError(f"This site has accounts already. {fix}")
    with connection.cursor() as cursor:
        for table in in_the_way:
            cursor.execute(f"DROP TABLE {_quoted(table)} CASCADE")


def _fill(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(map(_quoted, manifest['tables']))} CASCADE")
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # migrations leave some immediate
        for table, columns in manifest["tables"].items():
            with (
                archive.open(f"{table}.tsv") as file,
                cursor.copy(f"COPY {_target(table, columns)} FROM STDIN") as rows,
            ):
                while piece := file.read(1 << 20):
                    rows.write(piece)
        for name, value in manifest["sequences"].items():
            if not name.startswith(tuple(LEFT_OUT)):
                cursor.execute("SELECT setval(to_regclass(%s), %s)", [_quoted(name), value])
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute("ANALYZE")


def _take_secret_key(key: str | None) -> str:
    if key is None:
        return "Set MEMORYHUB_SECRET_KEY to what it was on the site that was backed up."
    path = settings.DATA_DIR / "secret_key"
    if (
        path.exists()
        and not settings.EMBEDDED_POSTGRES
        and (settings.DATA_DIR / "postgres").exists()
    ):
        shutil.copy(path, path.with_suffix(".embedded"))  # that other site still needs it
    path.touch(0o600)
    path.write_text(key)
    if environment.text("SECRET_KEY", key) != key:
        return f"MEMORYHUB_SECRET_KEY differs from the backup's key. Set it to the one in {path}."
    return ""
