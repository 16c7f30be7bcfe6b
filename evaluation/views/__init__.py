"""The pages for quality, tuning, models and alerts."""
