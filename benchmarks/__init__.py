import twinsift  # noqa: F401  # before NumPy, as in a command
