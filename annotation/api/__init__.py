"""REST calls for tasks, labels, corrections and the team."""
