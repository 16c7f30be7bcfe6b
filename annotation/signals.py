"""How the apps above `annotation` hear of its changes."""

from django.dispatch import Signal

# Sent under the lock, with `dataset` and the new `judgements` that answer tasks. A person is waiting: be quick.
answered = Signal()
