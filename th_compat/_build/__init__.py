"""Build time: `create_extension`, and what `th-compat exec` does to compilers."""
