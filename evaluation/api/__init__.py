"""REST calls for audits, reports, tuning, training and alerts."""
