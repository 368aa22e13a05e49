"""Makes `torch.utils.ffi` importable. th_compat.pth runs this in every interpreter at start-up.

Every program in the environment pays for this file, so it imports nothing until it is asked for
that one module. That is also why it is outside the package, and why its annotations are strings.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "torch.utils.ffi":
            return None
        from importlib.util import find_spec, spec_from_file_location

        ours = find_spec("th_compat.ffi._torch_module")
        return ours and spec_from_file_location(name, ours.origin)


def install() -> None:
    # First, because torch 1.x ships a module of this name that only raises.
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)


def start() -> None:
    """Wait until `site` has added every folder, as what th_compat imports may be in the last."""
    import builtins
    import site

    if sys.flags.no_site or hasattr(builtins, "quit"):  # `site` sets it after the last folder
        _start_modules()
        return
    customize = site.execsitecustomize

    def start_and_customize() -> None:
        _start_modules()
        customize()

    site.execsitecustomize = start_and_customize


def _start_modules() -> None:
    """Call `start()` in each module that `th-compat run` or `exec` named for its child Pythons."""
    import os
    from importlib import import_module

    try:
        for name in dict.fromkeys(os.environ["_TH_COMPAT_START"].split()):
            import_module(f"th_compat.{name}").start()
    except BaseException as error:
        # Python would show the error and then run the program without th_compat.
        sys.__excepthook__(type(error), error, error.__traceback__)
        os.write(2, b"th-compat could not set this Python up, so the program was not started.\n")
        os._exit(125)
