"""The promise that a `.sampan` file means the same in every later release.

The files in tests/samples stand for those that users keep, so never write one again. See "Adding to the
format" in docs/reference/sampan-format.md.
"""

import re
import struct
from pathlib import Path

import pytest
import sampan
from oracle.compare import Run, assert_all_close
from sampan import _native
from sketch import Sketch, fields, varints

ROOT = Path(__file__).parents[3]
SAMPLES = sorted((ROOT / "tests" / "samples").glob("version*.sampan"))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_sample_still_gives_its_answers(sample, optimize):
    run = Run.read(sample.with_suffix(".npz"))
    assert_all_close(run.on(sampan.load(sample, threads=1, optimize=optimize)), run.outputs, terms=100)


def used_in(sample):
    """The ops, inputs, attributes and choices of a file. The field numbers are the specification's."""
    data = sample.read_bytes()
    settings_size, _, graph_size = struct.unpack_from("<3Q", data, 16)
    model = fields(data[64 + settings_size :][:graph_size])
    blocks = model[5]
    while blocks:
        for node in map(fields, fields(blocks.pop())[3]):
            op = model[1][node[1][0] if node[1] else 0].decode()
            yield op
            yield from (f"{op} input {i}" for i, value in enumerate(varints(b"".join(node[2]))) if value)
            for attribute in map(fields, node[3]):
                name = f"{op} {attribute[1][0].decode()}"
                yield name
                yield from (f"{name}={choice.decode()}" for choice in attribute[4])
            blocks += node[4]


def offered_by(line):
    """The same for a line of the list of ops. A default choice is never written, so it is left out."""
    op, inputs = re.match(r"(\w+)\((\d*)", line).groups()
    yield op
    yield from (f"{op} input {i}" for i in range(int(inputs or 0)))
    for name, default, choices in re.findall(r' ([\w.]+)=(?:"(\w+) of ([^"]*)")?', line):
        yield f"{op} {name}"
        yield from (f"{op} {name}={c}" for c in re.findall(r"\w+", choices) if c != default)


def test_the_samples_use_all_that_the_format_offers():
    refused_by_the_op = {
        "max_pool_places pool.kind",
        "max_pool_places pool.kind=average",
        "max_pool_places pool.kind=average_padded",
        "resize_arg_max resize.mode=cubic",
    }
    offered = {item for line in _native.stored_ops() for item in offered_by(line)}
    used = {item for sample in SAMPLES for item in used_in(sample)}
    assert offered - used == refused_by_the_op, "add a sample that uses these"


def test_the_version_that_is_written_has_a_sample(tmp_path):
    model, file = Sketch(), tmp_path / "model.sampan"
    model.output(model.input("x", [1]))
    sampan.opt(model.save(tmp_path), file)
    assert f"version{struct.unpack_from('<Q', file.read_bytes(), 8)[0]}" in [path.stem for path in SAMPLES]


def test_the_ops_are_as_the_specification_lists_them():
    """A new op, attribute or choice is added to the list. A change to anything else breaks users' files."""
    page = (ROOT / "docs" / "reference" / "sampan-format.md").read_text(encoding="utf-8")
    assert _native.stored_ops() == page.split("```text\n")[-1].split("\n```")[0].splitlines()


def op_structs():
    """The identifier, the name and the body, less comments, of each op that is declared for inference."""
    for header in [*(ROOT / "src" / "ops").rglob("*.h"), *(ROOT / "src" / "graph").glob("*.h")]:
        source = re.sub("//.*", "", header.read_text(encoding="utf-8"))
        for identifier, body in re.findall(r"^struct (\w+) \{\n(.*?)^\};", source, re.DOTALL | re.MULTILINE):
            name = re.search(r'const char\* name = "(\w+)"', body)
            if name and not re.search("gradient|training", f"{header.parent.name} {name[1]}"):
                yield identifier, name[1], body


def test_the_table_has_every_op_and_choice_that_a_portable_graph_can_hold():
    only_eager = {"batch_norm", "linear"}
    only_cpu = {"decode", "encode", "integer_product", "layer", "packed_recurrent", "rounded_attention"}
    table = (ROOT / "src" / "formats" / "native" / "op_table.cpp").read_text(encoding="utf-8")
    structs = {
        identifier: body for identifier, name, body in op_structs() if name not in only_eager | only_cpu
    }
    assert len(structs) == len(_native.stored_ops()), "see src/formats/native/op_table.cpp"
    for identifier, body in structs.items():
        assert re.search(rf'\b{identifier}(, |>\()"', table), f"{identifier} has no line in op_table.cpp"
        for enum, choices in re.findall(r"enum (\w+) : \w+ \{(.*?)\};", body, re.DOTALL):
            listed = re.search(rf"\b{identifier}::{enum}\b[^)]*", table)[0]
            assert set(re.findall(r"\w+", choices)) <= set(re.findall(r"\w+", listed)), (
                f"{identifier}::{enum}"
            )
