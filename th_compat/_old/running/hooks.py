"""What the rewriter and the helpers that it calls must agree on."""

from typing import NamedTuple

from th_compat._old.reading.patterns import ALIASES, REMOVED_METHODS

HELPERS = "__th__"  # the name of runtime.py, among the builtins

# Attributes that today's objects may lack, and then those that have another value now.
MISSING_ATTRIBUTES = frozenset(
    f"{REMOVED_METHODS} masked_copy masked_copy_ reinforce creator _all_buffers "
    "next iteritems itervalues iterkeys has_key message tostring textsize getsize".split()
)
SETTABLE = frozenset({"volatile", "requires_grad"})
ATTRIBUTES = MISSING_ATTRIBUTES | SETTABLE | {"shape", "grad", "batch_sizes", "__class__"}

# Stand-ins that no removed name leads to, by the dotted name of what they replace.
REPLACED = {
    f"{module}.{name}": f"th_compat._old.{source}:{name}"
    for module, source, names in [
        ("imp", "stand_ins.imp", "load_source"),
        ("importlib", "running.views", "import_module"),
        ("importlib.util", "running.loading", "spec_from_file_location"),
        ("math", "stand_ins.python2", "floor ceil"),
        ("numpy", "stand_ins.arrays", "load array asarray stack hstack vstack linspace"),
        ("pickle", "stand_ins.pickles", "load loads"),
        ("torchvision.transforms", "stand_ins.vision", "Normalize"),
        ("torchvision.utils", "stand_ins.vision", "make_grid save_image"),
        ("yaml", "stand_ins.yaml_files", "load load_all"),
    ]
    for name in names.split()
}

# The program imports these through views.py.
VIEWED_PACKAGES = frozenset(name.partition(".")[0] for name in (*ALIASES, *REPLACED)) - {"builtins"}


class Dialect(NamedTuple):
    """All that the rewritten code of a file depends on, beside its text."""

    has_variables: bool  # torch 0.3
    python2: bool
    classic_division: bool
    siblings: tuple[str, ...]  # modules beside it in its package, which it imports by bare name
