"""The installation: its settings, processes and commands.

It may use every other package, and none imports it. What spans them starts here.
"""
