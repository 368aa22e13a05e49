"""SciPy's image functions."""

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule

rule = Rule(__name__)
images = rule.change(
    any_release("SciPy 1.2 and 1.3"),
    "`scipy.misc` read, resized and saved images, and stretched floats to 0 to 255 on the way.",
)
images.alias_modules({"scipy.misc": ".python_then.images"})
images.alias("scipy.ndimage", ".python_then.images", "imread")
