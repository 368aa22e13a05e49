import gc

import pytest
from support import cuda_device


@pytest.fixture
def device():
    """The test device. Each test also checks that it frees the device memory that it took."""
    with cuda_device.installed() as backend:
        yield backend
    if backend.blocks:
        gc.collect()
    assert not backend.blocks
