"""The product's settings, on a data folder that lasts for one test session."""

import atexit
import os
import shutil
import tempfile

os.environ["TWINSIFT_HOME"] = tempfile.mkdtemp(prefix="twinsift-test-")
atexit.register(shutil.rmtree, os.environ["TWINSIFT_HOME"], ignore_errors=True)

SECRET_KEY = "placeholder"
