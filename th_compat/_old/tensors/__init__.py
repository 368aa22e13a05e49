"""torch 0.3 and 0.4, as the rewritten files of a program see it. api.py is the way in."""
