"""What a page, a command or an API call may ask for."""

SAMPLED = ("train", "audit", "record-audit")
# In one draw. More than a team answers in a week.
MOST_QUESTIONS = 10_000
# The precision targets that can be asked for.
LEAST_TARGET, MOST_TARGET = 0.5, 1.0
# The thresholds that tuning tries, and those from which pairs can be sent to review.
THRESHOLDS = [step / 100 for step in (*range(10, 96, 5), 98)]
REVIEW_THRESHOLDS = [0.02, 0.05, *THRESHOLDS]
LEAST_THRESHOLD, MOST_THRESHOLD = 0.01, 0.99
# The price of a false merge, in missed pairs.
LEAST_COST, MOST_COST = 0.01, 1000
# What a trial may multiply the listings' weights by.
WEIGHTED, MOST_FACTOR = ("position", "price", "area", "rooms", "floor"), 100
# The planner's margin, either way, in percentage points.
LEAST_POINTS, USUAL_POINTS, MOST_POINTS = 0.1, 2, 25
