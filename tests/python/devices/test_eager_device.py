"""`sampan.set_device`, with the sample device."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sampan
from sampan import ops


def test_one_threads_layers_go_to_the_device_until_it_is_set_back(probe):
    x, weight = ops.randn([1, 3, 5, 6]), ops.randn([4, 3, 3, 3])

    def convolve():
        return ops.conv2d(x, weight).numpy()

    sampan.set_device("probe")
    try:
        with pytest.raises(sampan.Error, match='"gpu" is not available'):
            sampan.set_device("gpu")
        there = convolve()
        assert (sampan.get_device(), probe.runs) == ("probe", 1)
        with ThreadPoolExecutor(1) as other:
            assert other.submit(sampan.get_device).result() == "cpu"
            other.submit(convolve).result()
    finally:
        sampan.set_device("cpu")
    np.testing.assert_allclose(there, convolve(), atol=1e-5)
    assert (sampan.get_device(), probe.runs) == ("cpu", 1)
