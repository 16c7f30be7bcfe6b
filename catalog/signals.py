"""How the apps above `catalog` hear of its changes. Each is sent with `dataset`."""

from django.dispatch import Signal

# Sent under the lock, when records are withdrawn or come back.
withdrawals_changed = Signal()
# Sent under the lock, with `edits`: for each record that has a new version, its values before and after.
records_edited = Signal()
# Sent by a run, with `lease` and the evidence `folder`, when the active model does not fit that evidence.
model_outdated = Signal()
# These three are sent under the lock, and only for a dataset that `streams`.
# With the `numbers` of live clusters that came, went, or changed in members or confirmation. `awaiting` is the change
# that must be matched before they mean anything, or 0.
clusters_changed = Signal()
# With the ids of the `decisions` that were made or retracted.
decisions_changed = Signal()
# With the `run` that is about to become live, and `since`: the last change that was matched before it.
run_going_live = Signal()
# Sent after the run's transaction.
run_published = Signal()
# Sent under the lock, with `pairs`: (record, record, score) for each pair that was scored between runs.
pairs_scored = Signal()
