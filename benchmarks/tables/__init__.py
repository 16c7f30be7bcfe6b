"""Tables with known truth, on which the first model is fitted: real sets, cuts of them,
and generated ones.
"""
