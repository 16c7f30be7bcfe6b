"""What the templates of lower packages show of the queue."""
