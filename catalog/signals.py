"""How the apps above `catalog` hear of its changes. Each is sent with `dataset`."""

from django.dispatch import Signal

# Sent under the lock, when records are withdrawn or come back.
withdrawals_changed = Signal()
# Sent by a run, with `lease` and the evidence `folder`, when the active model does not fit that evidence.
model_outdated = Signal()
# Sent after the run's transaction.
run_published = Signal()
