import numpy as np
import pytest
from support.math_calls import FLOATS, INTEGERS, TYPES, Case


@pytest.fixture(autouse=True)
def _quiet_references():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(params=TYPES)
def case(request):
    return Case(request.param)


@pytest.fixture(params=FLOATS)
def floats(request):
    return Case(request.param)


@pytest.fixture(params=INTEGERS)
def integers(request):
    return Case(request.param)
