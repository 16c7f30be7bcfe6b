"""The web server, and the pages that belong to no one package.

Those are signing in, people, and whatever changes records: an import must reach both
`catalog` and the queue.
"""
