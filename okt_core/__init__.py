"""Open-ended knowledge tracing: the library. It knows nothing of the flows that drive it."""
