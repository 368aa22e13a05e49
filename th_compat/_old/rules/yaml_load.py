"""`yaml.load` without a Loader. Unlike the old one, it builds data and never runs code."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import holds
from th_compat._old.releases import any_release
from th_compat._old.rule import Function, Rule
from th_compat._old.scope import here
from th_compat._old.today import library

rule = Rule(__name__)
loaders = rule.change(
    any_release("PyYAML 6.0"),
    "`yaml.load(f)` needed no `Loader`. It now builds data only, and never runs code.",
)

yaml = library("yaml")
_PYTHON = "tag:yaml.org,2002:python/"
_DATA_TAGS = "none bool str unicode bytes int long float complex list tuple dict"
_UNSAFE = ("Loader", "CLoader", "UnsafeLoader", "CUnsafeLoader", "FullLoader", "CFullLoader")


def _refuse(loader: object, suffix: str, node: Any) -> None:
    raise yaml.constructor.ConstructorError(
        problem=f"{here()}th-compat run never lets YAML run code, and !!python/{suffix} "
        "would. Write this value as plain data.",
        problem_mark=node.start_mark,
    )


def _is_unsafe(stream: object, Loader: type | None = None) -> bool:
    return Loader is None or any(Loader is getattr(yaml, name, None) for name in _UNSAFE)


@loaders.wraps("yaml.load yaml.load_all", when=holds(_is_unsafe))
def load(today: Function, stream: object, Loader: Any = None) -> object:
    source = Loader or yaml.Loader  # where `yaml.add_constructor` puts the program's own tags
    data_tags = {_PYTHON + name for name in _DATA_TAGS.split()}
    loader: Any = type("Loader", (yaml.FullLoader,), {})
    for table in ("yaml_constructors", "yaml_multi_constructors"):
        entries = getattr(source, table).items()
        kept = {t: c for t, c in entries if t in data_tags or not str(t).startswith(_PYTHON)}
        setattr(loader, table, kept)
    loader.yaml_implicit_resolvers = source.yaml_implicit_resolvers
    loader.add_multi_constructor(_PYTHON, _refuse)
    return today(stream, loader)
