"""The larger bodies that rules use for torch. Those that import it are loaded on first use."""
