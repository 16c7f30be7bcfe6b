"""REST calls for tasks, labels and corrections."""
