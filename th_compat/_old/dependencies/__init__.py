"""The packages that an old program needs besides torch. docs/dependencies.md describes it."""
