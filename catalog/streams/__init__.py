"""What is stored of a dataset's stream: its topics, its place, and its outbox.

It is here so that a change of clusters and its message commit together.
`twinsift.streaming` talks to Kafka. A Django app with the label `streaming`.
"""
