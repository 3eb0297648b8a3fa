"""The real settings, on a throwaway data folder and with none of the developer's own."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("MEMORYHUB_") and name != "MEMORYHUB_CACHE_DIR":
        del os.environ[name]
# Not under pytest's own folder, which is closed to the account that PostgreSQL runs under.
os.environ["MEMORYHUB_DATA_DIR"] = tempfile.mkdtemp(prefix="memoryhub-tests-", dir="/tmp")
atexit.register(shutil.rmtree, os.environ["MEMORYHUB_DATA_DIR"], ignore_errors=True)

from memoryhub.runtime import postgres  # noqa: E402
from memoryhub.settings import *  # noqa: E402, F403

# A test's rows are never committed, so autovacuum would find every table empty, at some moment of
# its own choosing, and the planner would then scan them all. Nothing here has to outlast a crash.
postgres.OPTIONS |= {"autovacuum": "off", "fsync": "off"}

EMBEDDER = None
LOCAL_SERVERS = {}  # A developer's own Ollama is not to be asked.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would list all the static files
