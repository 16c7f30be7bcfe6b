import sys
from pathlib import Path

# `python -m` looks in the working folder first, where a user's own `catalog/` would
# stand in for ours.
if (
    not sys.flags.safe_path
    and Path(sys.path[0]).resolve() != Path(__file__).resolve().parents[1]
):
    del sys.path[0]

from twinsift.cli import main

main()
