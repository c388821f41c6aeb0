"""One module a stage. Its `run` takes the sections of params.yaml that it needs, by name.

A stage may return a few class-level figures for the run's log. They never hold a student's id or code.
"""
