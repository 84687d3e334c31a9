"""Writing Paddle's files. The tests of `sampan opt` and of `jit.save` have Paddle itself run such files."""

import numpy as np
import pytest
import sampan
from sketch import normal, pir_file, pir_op


def rewritten(op, shape, folder):
    """The model of one op, and the folder of the files that are written for it."""
    source = folder / "source.json"
    source.write_bytes(pir_file([pir_op("data", [], shape, 1, name="x"), op, pir_op("fetch", [2], shape, 3)]))
    (folder / "written").mkdir()
    sampan.opt(source, folder / "written" / "model.json")
    return sampan.load(source, threads=1), folder / "written"


@pytest.mark.parametrize("scale", [tenths / 10 for tenths in range(3, 30)] + [1.05, 0.7999999999999999])
def test_a_float64_scale_picks_the_same_cells(tmp_path, scale):
    op = pir_op("nearest_interp", [1], [-1] * 4, 2, scale=[scale, scale], align_corners=0)
    original, folder = rewritten(op, [-1] * 4, tmp_path)
    written = sampan.load(folder, threads=1)
    for x in (normal(1, 2, 10, 7), normal(1, 1, 4, 500)):
        np.testing.assert_array_equal(written.run(x)[0], original.run(x)[0], strict=True)


def test_files_for_viewing_say_so_when_written_and_when_loaded(tmp_path):
    with pytest.warns(UserWarning, match="for viewing only"):
        _, folder = rewritten(pir_op("cumprod", [1], [3], 2, dim=0), [3], tmp_path)
    with pytest.raises(sampan.UnsupportedError, match=r"for viewing only.*sampan_cumulate"):
        sampan.load(folder)
