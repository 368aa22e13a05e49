"""What old programs get in place of names that Python and its libraries have removed."""
