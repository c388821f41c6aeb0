"""The language model that writes a student's code."""
