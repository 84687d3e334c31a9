"""`Model.run`: the arrays that it takes and gives, and how it says what is wrong."""

import gc

import numpy as np
import pytest
import sampan

MATRIX = np.arange(24, dtype=np.float32).reshape(4, 6)


def field_of_records(array):
    """A view whose strides are not whole elements."""
    records = np.zeros(array.shape, [("mark", "u1"), ("value", "f4")])
    records["value"] = array
    return records["value"]


ODD_ARRAYS = {
    "transposed": MATRIX.T,
    "gaps": MATRIX[::2, 1::3],
    "reversed": MATRIX[::-1, ::-1],
    "repeated": np.broadcast_to(MATRIX[0], (5, 6)),
    "read-only": np.frombuffer(MATRIX.tobytes(), np.float32).reshape(4, 6),
    "misaligned": np.frombuffer(b"\0" + MATRIX.tobytes(), np.float32, offset=1).reshape(4, 6),
    "byte-swapped": MATRIX.astype(">f4"),
    "field": field_of_records(MATRIX),
    "empty": MATRIX[:0],
    "memoryview": memoryview(MATRIX),
    "list": MATRIX.tolist(),
    "tuple of ints": ((1, 2), (3, 4)),
}


@pytest.mark.parametrize("kind", ODD_ARRAYS)
def test_odd_arrays(doubler, kind):
    before = np.array(ODD_ARRAYS[kind], np.float32)
    (got,) = sampan.load(doubler).run(ODD_ARRAYS[kind])
    np.testing.assert_array_equal(got, before * 2, strict=True)
    np.testing.assert_array_equal(ODD_ARRAYS[kind], before)


def test_a_picture_is_taken_as_it_lies_in_memory(builtin, picture):
    model = sampan.load(builtin / "det")
    x = picture()
    # Height, width, BGR: what OpenCV gives, viewed as the model wants it.
    view = np.ascontiguousarray(x[:, ::-1].transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)[:, ::-1]
    np.testing.assert_allclose(model.run(view)[0], model.run(x)[0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float64"])
def test_every_dtype_goes_in_and_comes_out(program, dtype):
    x = program.tensor([2, 3], dtype)
    model = sampan.load(program.export(f"paddle.reshape({x}, [3, 2])"))
    assert model.inputs[0].dtype == model.outputs[0].dtype == dtype
    np.testing.assert_array_equal(model.run(x.array)[0], x.array.reshape(3, 2), strict=True)


def test_numbers_are_not_taken_for_the_bits_of_bfloat16(program):
    folder = program.export(f"paddle.reshape({program.tensor([2], 'float16')}, [1, 2])")
    graph = (folder / "model.json").read_bytes().replace(b"t_f16", b"t_bf16").replace(b"float16", b"bfloat16")
    model, bits = sampan.load(graph), np.uint16([0x3F80, 0x4000])
    np.testing.assert_array_equal(model.run(bits)[0], bits[None], strict=True)
    with pytest.raises(sampan.InputError, match="bfloat16: give the bits"):
        model.run([1.0, 2.0])


@pytest.mark.parametrize("value", [1.5, np.float32(1.5), np.array(1.5, np.float32)])
def test_scalars(program, value):
    (got,) = sampan.load(program.export(f"{program.tensor([])} * 2")).run(value)
    np.testing.assert_array_equal(got, np.array(3, np.float32), strict=True)


def test_inputs_go_by_name_and_outputs_come_in_order(lookup):
    rows, after = sampan.load(lookup).run({"x1": [2, 0], "x0": MATRIX[:, :3]})
    assert (rows.tolist(), after.tolist()) == ([[12, 13, 14], [0, 1, 2]], [3, 1])


def test_outputs_share_memory_with_nothing(program):
    x, weight = program.tensor([4, 6]), program.weight([3])
    source = f"y = {x} * 2\ny, paddle.reshape(y, [-1]), paddle.reshape({x}, [-1]), paddle.assign({weight})"
    model = sampan.load(program.export(source))
    first = model.run(MATRIX)
    for output in first:
        assert output.flags.writeable
        assert output.flags.c_contiguous
        output[...] = -1
    second = model.run(MATRIX)
    arrays = [MATRIX, *first, *second]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])
    del model
    gc.collect()
    for got, want in zip(second, [MATRIX * 2, MATRIX.ravel() * 2, MATRIX.ravel(), weight.array], strict=True):
        np.testing.assert_array_equal(got, want)


TABLE, ROWS = MATRIX[:, :3], np.array([1, 0])


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"x0": TABLE, "x1": ROWS, "image": TABLE}, ["image", "x0", "x1"]),
        ({"x0": TABLE}, ["x1"]),
        ({0: TABLE}, ["0", "x0"]),
        (TABLE, ["x0", "x1", "dict"]),
        ({"x0": TABLE.astype("f8"), "x1": ROWS}, ["x0", "float64", "float32"]),
        ({"x0": TABLE.astype("c8"), "x1": ROWS}, ["x0", "complex64", "float32"]),
        ({"x0": TABLE, "x1": ROWS.astype("u8")}, ["x1", "uint64", "int64"]),
        ({"x0": TABLE[0], "x1": ROWS}, ["x0", "[3]", "[?,3]"]),
        ({"x0": np.zeros((1,) * 10, "f4"), "x1": ROWS}, ["10"]),
        ({"x0": None, "x1": ROWS}, ["x0"]),
        ({"x0": "page.png", "x1": ROWS}, ["x0"]),
        ({"x0": [[1, 2, 3], [4]], "x1": ROWS}, ["x0"]),
        ({"x0": TABLE, "x1": [0.5]}, ["x1", "int64"]),
        ({"x0": TABLE, "x1": [99]}, ["gather", "99"]),
    ],
)
def test_a_wrong_input_is_named_and_the_model_goes_on(lookup, inputs, words):
    model = sampan.load(lookup)
    with pytest.raises(sampan.InputError) as raised:
        model.run(inputs)
    assert [word for word in words if word not in str(raised.value)] == []
    assert model.run({"x0": TABLE, "x1": ROWS})[1].tolist() == [2, 1]


def test_a_wrong_number_of_channels_is_named(builtin):
    with pytest.raises(sampan.InputError, match=r"\[1,64,96,3\]"):
        sampan.load(builtin / "det").run(np.zeros((1, 64, 96, 3), np.float32))


@pytest.mark.parametrize(
    "lod", [[[0, 4]], {"y": [[0, 4]]}, {"x0": [0, 4]}, {"x0": [[0.5]]}, {"x0": [[0, -4]]}]
)
def test_a_malformed_lod_is_refused(doubler, lod):
    with pytest.raises(sampan.InputError, match="lod"):
        sampan.load(doubler).run(MATRIX, lod=lod)


@pytest.mark.parametrize("dialect", ["legacy"])
def test_offsets_reach_the_model_from_python_and_from_the_command(program, command, tmp_path):
    x = program.tensor([4, 6], dynamic=[0], lod=[[0, 2, 4]])
    slots = {"Out": "float32"}, {"pooltype": "SUM"}, {"MaxIndex": "int32"}
    folder = program.export(f"op('sequence_pool', {{'X': {x}}}, *{slots})")
    want = [MATRIX[0], MATRIX[1:].sum(axis=0)]
    np.testing.assert_array_equal(sampan.load(folder).run(MATRIX, lod={"x0": np.array([[0, 1, 4]])})[0], want)
    np.save(tmp_path / "x.npy", MATRIX)
    command("run", folder, "--input", tmp_path / "x.npy", "--lod", "x0=0,1,4", "--output", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), want)
