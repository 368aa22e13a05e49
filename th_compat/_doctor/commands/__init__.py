"""The commands that build the extensions and run the programs."""
