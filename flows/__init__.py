"""What drives the library: the `okt` command, workspaces, Prefect flows and workers."""
