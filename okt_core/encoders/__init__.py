"""Prompts and programs as vectors."""
