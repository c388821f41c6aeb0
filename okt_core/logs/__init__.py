"""Submission logs: reading them, simulating one, and splitting them."""
