"""What a page, a command or an API call may ask for."""

from annotation.models import Purpose

SAMPLED = (Purpose.TRAIN.value, Purpose.AUDIT.value)
# In one draw. More than a team answers in a week.
MOST_QUESTIONS = 10_000
# The precision targets that can be asked for.
LEAST_TARGET, MOST_TARGET = 0.5, 1.0
