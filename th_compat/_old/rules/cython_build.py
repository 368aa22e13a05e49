"""The doctor reports this. There is nothing for the runner to do."""

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule

rule = Rule(__name__)
rule.change(
    any_release("Cython 3 and NumPy 1.24"),
    "Old `.pyx` files compiled as they were.",
    advice="Delete the generated .c files, write np.int64 and np.float64 for np.int and np.float "
    "in the .pyx files, and build again.",
    shown_by="Cython",
)
