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
# The test processes keep the cores busy already, and NumPy's idle threads would spin beside them.
os.environ["OMP_NUM_THREADS"] = "1"

from memoryhub.runtime.database import postgres  # noqa: E402
from memoryhub.settings import *  # noqa: E402, F403

# A test's rows are never committed, so autovacuum would find every table empty, at some moment of
# its own choosing, and the planner would then scan them all. Nothing here has to outlast a crash.
postgres.OPTIONS |= {"autovacuum": "off", "fsync": "off"}

# Fitting a classifier is slow, so the test processes use the folder of the one that started them.
CACHES["files"] |= {  # noqa: F405
    "LOCATION": os.environ.setdefault("TEST_CLASSIFIERS", str(DATA_DIR / "classifiers")),  # noqa: F405
    "OPTIONS": {"MAX_ENTRIES": 1000},
}

EMBEDDER = None
ENTAILMENT = None
LOCAL_SERVERS = {}  # A developer's own Ollama is not to be asked.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would list all the static files
