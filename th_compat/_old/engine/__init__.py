"""Applies the rules to a running program. Nothing here names a rule."""
