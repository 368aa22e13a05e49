"""Reads a source tree, and reports how to build it and what will break."""
