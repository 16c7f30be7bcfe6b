"""Hotels and other places, matched by the rare words of their names and by where they
are.
"""
