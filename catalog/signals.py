"""How the apps above `catalog` hear of its changes. Each is sent with `dataset`."""

from django.dispatch import Signal

# Sent under the lock, when records are withdrawn or come back.
withdrawals_changed = Signal()
# Sent under the lock, with `edits`: for each record that has a new version, its values before and after.
records_edited = Signal()
# Sent by a run, with `lease` and the evidence `folder`, when the active model does not fit that evidence.
model_outdated = Signal()
# Sent after the run's transaction.
run_published = Signal()
