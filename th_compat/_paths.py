"""Where the library and its headers are installed, and where the cache is."""

import os

from th_compat import _native


def installed_path(*parts: str) -> str:
    # The package's own __file__ is in the source tree in an editable install; this one never is.
    return os.path.join(os.path.dirname(_native.__file__), *parts)


def cache_path(name: str) -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(home, "th_compat", name))


def library_path() -> str:
    """Return the path of libTH.so, the instance that this package uses."""
    return installed_path("lib", "libTH.so")


def get_include() -> str:
    """Return the folder that holds th_compat.h, TH/ and THC/."""
    return installed_path("include")


def include_dirs() -> list[str]:
    """Return the include path on which both <TH/TH.h> and <TH.h> are found."""
    return [get_include(), installed_path("include", "TH"), installed_path("include", "THC")]
