"""What was released stays, and nothing becomes public by accident.

The frozen tensor and storage fields are asserted in tests/c/test_tensors.c.
"""

import inspect
import re

import pytest
from promises import surface

from th_compat._prototypes import prototypes


@pytest.mark.parametrize("name", surface.LISTS)
def test_the_public_surface_is_the_recorded_one(name):
    present, promised = set(surface.LISTS[name]()), surface.recorded(name)
    assert not sorted(promised - present), "these were promised, and are gone or changed"
    assert not sorted(present - promised), "make these private, or run tests/promises/surface.py"


def test_the_library_exports_what_the_headers_declare_and_no_more():
    exported = surface.exported_symbols()
    assert prototypes().keys() <= exported
    variables = (
        exported - prototypes().keys() - {"thx_private_guarded_ffi", "thx_private_note_torch7"}
    )
    assert variables and all(re.fullmatch(r"TH\w+", name) for name in variables)


def test_every_public_python_name_has_a_docstring():
    documentable = [
        (name, value)
        for name, value in surface.public_objects()
        if callable(value) or type(value) in (type(inspect), property)
    ]
    assert len(documentable) > 150
    assert [name for name, value in documentable if not value.__doc__] == []
