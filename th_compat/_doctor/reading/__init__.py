"""Readers of a repository. They return facts, and judge nothing."""
