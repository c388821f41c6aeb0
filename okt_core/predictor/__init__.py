"""Histories in, predictions out."""
