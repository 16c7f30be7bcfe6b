"""How good the result is, and making it better.

`audits` draws questions, `stats` weighs their answers, `reports` says the result, and
`tuning` and `training` act on it. It may use `annotation` and `catalog`. An audit's
answers train nothing while that audit judges models.
"""
