"""`yaml.load` without a Loader. Unlike the old one, it builds data and never runs code."""

from __future__ import annotations

import importlib
from typing import Any

from th_compat._old import journal
from th_compat._old.reading import patterns as rules

yaml: Any = importlib.import_module("yaml")

_PYTHON = "tag:yaml.org,2002:python/"
_DATA_TAGS = "none bool str unicode bytes int long float complex list tuple dict"


def _refuse(loader: Any, suffix: str, node: Any) -> None:
    raise yaml.constructor.ConstructorError(
        problem=f"{journal.here()}th-compat run never lets YAML run code, and !!python/{suffix} "
        "would. Write this value as plain data.",
        problem_mark=node.start_mark,
    )


def _safe_loader(asked: Any) -> Any:
    """Keep a loader that is safe or the program's own. Replace the others."""
    unsafe = ("Loader", "CLoader", "UnsafeLoader", "CUnsafeLoader", "FullLoader", "CFullLoader")
    if asked is not None and not any(asked is getattr(yaml, name, None) for name in unsafe):
        return asked
    journal.note(rules.YAML_LOAD)
    source = asked or yaml.Loader  # where `yaml.add_constructor` puts the program's own tags
    data_tags = {_PYTHON + name for name in _DATA_TAGS.split()}
    loader: Any = type("Loader", (yaml.FullLoader,), {})
    for table in ("yaml_constructors", "yaml_multi_constructors"):
        entries = getattr(source, table).items()
        kept = {t: c for t, c in entries if t in data_tags or not str(t).startswith(_PYTHON)}
        setattr(loader, table, kept)
    loader.yaml_implicit_resolvers = source.yaml_implicit_resolvers
    loader.add_multi_constructor(_PYTHON, _refuse)
    return loader


def load(stream: Any, Loader: Any = None) -> Any:
    return yaml.load(stream, _safe_loader(Loader))


def load_all(stream: Any, Loader: Any = None) -> Any:
    return yaml.load_all(stream, _safe_loader(Loader))
