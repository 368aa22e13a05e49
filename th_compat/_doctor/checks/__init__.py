"""Each check turns facts into findings."""
