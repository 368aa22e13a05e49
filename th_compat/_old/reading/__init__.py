"""Reads old Python source without running it. The runner and the doctor share this."""
