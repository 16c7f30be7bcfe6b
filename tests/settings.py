"""The product's settings, on a data folder that lasts for one test session.

With DATABASE_URL, the tests make a database of their own on that server.
"""

import atexit
import os
import shutil
import tempfile

os.environ["TWINSIFT_HOME"] = tempfile.mkdtemp(prefix="twinsift-test-")
atexit.register(shutil.rmtree, os.environ["TWINSIFT_HOME"], ignore_errors=True)

from twinsift.settings import *  # noqa: E402, F403
from twinsift.settings import DATABASES, HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, as in use, so that threads really contend for it.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"twinsift_test_{os.getpid()}"}
CHUNK_PROCESSES = 1  # another process would not see a test's transaction
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
