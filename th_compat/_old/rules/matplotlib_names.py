"""The few names of matplotlib that stop most old programs."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import Kind, argument, passes
from th_compat._old.releases import any_release
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import np

rule = Rule(__name__)
digits = rule.change(
    any_release("matplotlib 3.5"), '`subplot` took a text such as "121", or floats.'
)
keywords = rule.change(
    any_release("matplotlib 3.1 and 3.3"), "`hist` took `normed`, and `use` `warn`."
)
names = rule.change(
    any_release("matplotlib 3.6 to 3.11"),
    "`cm.get_cmap`, and a canvas's `tostring_rgb` and `set_window_title`, existed.",
)

_SUBPLOT, _ADD = "matplotlib.pyplot.subplot", "matplotlib.figure.FigureBase.add_subplot"
_LOOSE = Kind.TEXT | Kind.FRACTION

names.alias("matplotlib.cm", "matplotlib.pyplot", "get_cmap")
names.alias("matplotlib.backends.backend_agg.FigureCanvasAgg", __name__, "tostring_rgb")
names.alias("matplotlib.backend_bases.FigureCanvasBase", __name__, "set_window_title")


@digits.wraps(_SUBPLOT, argument(0, _LOOSE) | argument(1, _LOOSE) | argument(2, _LOOSE))
@digits.wraps(_ADD, argument(1, _LOOSE) | argument(2, _LOOSE) | argument(3, _LOOSE))
def whole(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*(int(e) if isinstance(e, str | float) else e for e in arguments), **keywords)


@keywords.wraps(each("matplotlib", "pyplot.hist axes.Axes.hist"), when=passes("normed"))
def density(today: Function, *arguments: object, normed: object, **named: object) -> object:
    return today(*arguments, **{"density": bool(normed)} | named)


@keywords.wraps("matplotlib.use", when=passes("warn"))
def use(today: Function, *arguments: object, warn: object, **named: object) -> object:
    return today(*arguments, **named)


def tostring_rgb(canvas: Any) -> bytes:
    return np.asarray(canvas.buffer_rgba())[..., :3].tobytes()


def set_window_title(canvas: Any, title: str) -> None:
    if canvas.manager:
        canvas.manager.set_window_title(title)
