"""The installation: its settings, processes and commands.

It may use every other package, and none imports it. What spans them starts here.
"""

import os
import platform

# NumPy's AVX-512 sort takes five times as long as its AVX2 one on AMD's Zen 4, and
# matching is largely sorting. NumPy reads this when it is first imported.
if platform.machine().lower() in ("x86_64", "amd64"):
    os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")
