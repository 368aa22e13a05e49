"""Runs an old program: its files are rewritten as they are imported, and never on disk."""
