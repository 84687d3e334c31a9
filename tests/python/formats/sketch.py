"""Graphs spelled op by op, and written as ProgramDesc, `.nb` or PIR without Paddle.

They cover what no exporter at hand writes: files of Paddle 1 and of Lite, and damaged ones.
"""

import io
import json
import struct
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import sampan

CODES = {"bool": 0, "int16": 1, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6, "int8": 21}
DENSE, FEED, FETCH, ARRAY = 7, 9, 10, 13


@dataclass
class Variable:
    name: str
    kind: int = DENSE
    dtype: str = "float32"
    shape: tuple = ()
    persistable: bool = False
    lod_levels: int = 0


@dataclass
class Block:
    """Variables that ops name are declared on first use, in the block that uses them."""

    model: "Sketch"
    index: int
    parent: "Block | None"
    variables: dict = field(default_factory=dict)
    ops: list = field(default_factory=list)

    def declare(self, name, **fields):
        self.variables[name] = Variable(name, **fields)
        return name

    def knows(self, name):
        return name in self.variables or (self.parent is not None and self.parent.knows(name))

    def op(self, kind, inputs, outputs, /, **attributes):
        """A bare name stands for the slot X among the inputs, and Out among the outputs."""
        slots = []
        for given, default in ((inputs, "X"), (outputs, "Out")):
            named = given if isinstance(given, dict) else {default: given}
            slots.append({slot: [v] if isinstance(v, str) else v for slot, v in named.items()})
            for name in (name for names in slots[-1].values() for name in names):
                if not self.knows(name):
                    self.declare(name)
        self.ops.append((kind, *slots, attributes))
        return outputs

    def fill(self, name, value, dtype="float32", shape=(1,)):
        return self.op("fill_constant", {}, name, value=float(value), dtype=CODES[dtype], shape=list(shape))

    def block(self):
        self.model.blocks.append(Block(self.model, len(self.model.blocks), self))
        return self.model.blocks[-1]


class Sketch(Block):
    def __init__(self):
        super().__init__(self, 0, None)
        self.blocks = [self]
        self.arrays = {}
        self.declare("feed", kind=FEED, persistable=True)
        self.declare("fetch", kind=FETCH, persistable=True)

    def _count(self, kind):
        return sum(op[0] == kind for op in self.ops)

    def input(self, name, shape, dtype="float32", **fields):
        self.declare(name, shape=shape, dtype=dtype, **fields)
        return self.op("feed", "feed", name, col=self._count("feed"))

    def weight(self, name, array):
        self.arrays[name] = np.asarray(array)
        return self.declare(name, shape=array.shape, dtype=array.dtype.name, persistable=True)

    def output(self, *names):
        for name in names:
            self.op("fetch", name, "fetch", col=self._count("fetch"))

    def program_desc(self, version=0, op_versions=None):
        blocks = [(1, _proto_block(block)) for block in self.blocks]
        pairs = [(1, proto((1, op), (2, proto((1, v))))) for op, v in (op_versions or {}).items()]
        return proto(*blocks, (4, proto((1, version))), (5, proto(*pairs)))

    def weights(self):
        return b"".join(record(self.arrays[name]) for name in sorted(self.arrays))

    def nb(self, meta_version=2):
        graph = flatbuffer({0: [_flat_block(block) for block in self.blocks]})
        header = struct.pack("<H16sQ", meta_version, b"v2.10\0garbage", len(graph))
        parameters = [_flat_parameter(*item) for item in self.arrays.items()]
        if meta_version == 1:
            return header + graph + flatbuffer({0: parameters})
        records = (struct.pack("<II", len(b) + 4, 4) + b for b in map(flatbuffer, parameters))
        return header + graph + struct.pack("<HHHHI", 0, 0, 6, len(parameters), 0) + b"".join(records)

    def save(self, folder, stem="model"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}.pdmodel").write_bytes(self.program_desc())
        (folder / f"{stem}.pdiparams").write_bytes(self.weights())
        return folder

    def load(self, folder, **options):
        return sampan.load(self.save(folder), threads=1, **options)

    def load_as_nb(self, folder, meta_version=2):
        (folder / "model.nb").write_bytes(self.nb(meta_version))
        return sampan.load(folder, threads=1)


def box_picker():
    """An old detector's end: boxes [N, M, 4] and scores [N, 1, M] give the rows `kept`, and `same` boxes."""
    model = Sketch()
    boxes, scores = model.input("boxes", [-1, -1, 4]), model.input("scores", [-1, 1, -1])
    limits = {"score_threshold": 0.5, "nms_top_k": 9, "keep_top_k": 9, "background_label": -1}
    model.op("multiclass_nms", {"BBoxes": boxes, "Scores": scores}, "rows", **limits)
    model.output(model.op("scale", "rows", "kept", scale=1.0), model.op("relu", boxes, "same"))
    return model


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def proto(*fields):
    out = b""
    for number, value in fields:
        if isinstance(value, float):
            out += varint(number << 3 | 5) + struct.pack("<f", value)
        elif isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def _take_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte & 127 | _take_varint(stream) << 7


def varints(data):
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield _take_varint(stream)


def fields(message):
    """A list of values for each field number: integers for varints, and bytes for doubles and the rest."""
    found, stream = defaultdict(list), io.BytesIO(message)
    while stream.tell() < len(message):
        number, wire = divmod(_take_varint(stream), 8)
        value = 8 if wire == 1 else _take_varint(stream)
        found[number].append(value if wire == 0 else stream.read(value))
    return found


def _tensor_desc(dtype, shape):
    return proto((1, CODES[dtype]), *((2, size) for size in shape))


def record(array):
    desc = _tensor_desc(array.dtype.name, array.shape)
    return struct.pack("<IQIi", 0, 0, 0, len(desc)) + desc + array.tobytes()


# By Python type: the AttrType, the protobuf field and the FlatBuffers slot of one value, then of a list.
_KINDS = {
    bool: ((6, 10, 8), (7, 11, 9)),
    int: ((9, 13, 11), (11, 15, 13)),
    float: ((1, 4, 3), (4, 7, 6)),
    str: ((2, 5, 4), (5, 8, 7)),
    Block: ((8, 12, 10),),
}


def _kind(value):
    return _KINDS[type(value[0]) if value else int][1] if isinstance(value, list) else _KINDS[type(value)][0]


def _proto_attribute(name, value):
    kind, number, _ = _kind(value)
    values = value if isinstance(value, list) else [value.index if isinstance(value, Block) else value]
    return proto((1, name), (2, kind), *((number, v) for v in values))


def _proto_block(block):
    fields = [(1, block.index), (2, block.parent.index if block.parent else -1)]
    for v in block.variables.values():
        dense = proto((1, _tensor_desc(v.dtype, v.shape)), (2, v.lod_levels))
        fields.append((3, proto((1, v.name), (2, proto((1, v.kind), (3, dense))), (3, v.persistable))))
    for kind, inputs, outputs, attributes in block.ops:
        slots = [
            (number, proto((1, slot), *((2, name) for name in names)))
            for number, side in ((1, inputs), (2, outputs))
            for slot, names in side.items()
        ]
        fields.append((4, proto(*slots, (3, kind), *((4, _proto_attribute(*a)) for a in attributes.items()))))
    return proto(*fields)


def flatbuffer(root):
    """A dict is a table, by slot; a NumPy scalar or array keeps its type; a list holds tables or strings."""
    out = bytearray(4)

    def point(place, value):
        struct.pack_into("<I", out, place, add(value) - place)

    def add(value):
        start = len(out)
        if isinstance(value, dict):
            slots = range(max(value, default=-1) + 1)
            out.extend(struct.pack("<HH", 4 + 2 * len(slots), 4 + 8 * len(slots)))
            out.extend(b"".join(struct.pack("<H", 4 + 8 * s if s in value else 0) for s in slots))
            vtable, start = start, len(out)
            out.extend(struct.pack("<i", start - vtable) + bytes(8 * len(slots)))
            for slot, item in value.items():
                place = start + 4 + 8 * slot
                if isinstance(item, np.generic):
                    out[place : place + item.nbytes] = item.tobytes()
                else:
                    point(place, item)
        elif isinstance(value, list):
            out.extend(struct.pack("<I", len(value)) + bytes(4 * len(value)))
            for index, item in enumerate(value):
                point(start + 4 + 4 * index, item)
        else:
            array = np.frombuffer(value.encode(), np.uint8) if isinstance(value, str) else value
            out.extend(struct.pack("<I", array.size) + array.tobytes())
        return start

    point(0, root)
    return bytes(out)


def _flat_attribute(name, value):
    kind, _, slot = _kind(value)
    if isinstance(value, Block):
        value = np.int32(value.index)
    elif slot not in (4, 7):
        value = np.array(value, {3: "f4", 6: "f4", 8: "u1", 9: "u1"}.get(slot, "i8"))[()]
    return {0: name, 1: np.int32(kind), slot: value}


def _flat_block(block):
    def variable(v):
        dense = {0: {0: np.int32(CODES[v.dtype]), 1: np.array(v.shape, "i8")}, 1: np.int32(v.lod_levels)}
        return {0: v.name, 1: {0: np.int32(v.kind), 2: dense}, 2: np.uint8(v.persistable)}

    def op(kind, inputs, outputs, attributes):
        sides = [[{0: slot, 1: names} for slot, names in side.items()] for side in (inputs, outputs)]
        return {0: kind, 1: sides[0], 2: sides[1], 3: [_flat_attribute(*a) for a in attributes.items()]}

    return {
        0: np.int32(block.index),
        1: np.int32(block.parent.index if block.parent else -1),
        2: [variable(v) for v in block.variables.values()],
        3: [op(*o) for o in block.ops],
    }


def _flat_parameter(name, array):
    data = np.frombuffer(array.tobytes(), np.uint8)
    tensor = {2: np.array(array.shape, "i8"), 3: np.int32(CODES[array.dtype.name]), 4: data}
    return {1: name, 2: np.uint8(1), 3: tensor}


def pir_op(kind, inputs, shape, result, **attributes):
    """One op of Paddle 3, with one float32 result. `inputs` and `result` are the numbers of values."""

    def tagged(value):
        if isinstance(value, list):
            return {"#": "0.a_array", "D": [tagged(item) for item in value]}
        return {"#": {int: "0.a_i64", float: "0.a_f64", str: "0.a_str"}[type(value)], "D": value}

    return {
        "#": f"1.{kind}",
        "A": [{"N": name, "AT": tagged(value)} for name, value in attributes.items()],
        "I": [{"%": number} for number in inputs],
        "O": [{"%": result, "TT": {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, shape]}}],
    }


def pir_file(ops):
    region = {"#": "region_0", "blocks": [{"#": "block_0", "ops": ops}]}
    return json.dumps(
        {"base_code": {"magic": "pir", "version": 4}, "program": {"regions": [region]}}
    ).encode()


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype("f")
