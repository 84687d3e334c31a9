"""Paddle Lite's `Opt` and the flags of `paddle_lite_opt`, on top of `sampan.opt`."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ... import _files, _native
from ..._errors import Error, InputError
from ..._optimize._opt import opt
from .._session import Source, Text

VERSION = f"v2.13 (Sampan {_native.version})"
_KINDS = ("naive_buffer", "protobuf")
_WEIGHTS = {"QUANT_INT16": "int16", "QUANT_INT8": "int8"}


def write(source: Source, output: Text, kind: str, **recipe: Any) -> Path:
    """Writes Sampan's own formats under the names that Paddle Lite would use, and returns the path."""
    if kind == "naive_buffer":
        target = Path(f"{os.fspath(output)}.nb")
        files = {"model.sampan": target}
    else:
        target = Path(output)
        files = {"model.json": target / "model", "model.pdiparams": target / "params"}
    with source.on_disk() as model, tempfile.TemporaryDirectory() as folder:
        own = [model, Path(source.weights)]
        if kind == "protobuf":  # Files of these names may be the model's, though the config omits them.
            own += [(model if model.is_dir() else model.parent) / name for name in ("model", "params")]
        for path in files.values():
            if path.exists() and any(file.exists() and file.samefile(path) for file in own):
                raise InputError(f"{path} is the model itself, and is not replaced: choose another output")
        opt(model, Path(folder, next(iter(files))), **recipe)
        for name, path in files.items():
            made = Path(folder, name)
            with _files.replacing(path) as file:
                file.write(made.read_bytes() if made.exists() else b"")
    return target


class Opt:
    """What it writes loads in Sampan on any CPU or device, and not in Paddle Lite."""

    def __init__(self) -> None:
        self._source = Source()
        self._model_set = self._output = ""
        self._kind = "naive_buffer"
        self._quant_type = "QUANT_INT16"
        self._quantizes = self._halves = self._is_sparse = self._records = False

    def set_model_dir(self, path: Text, /) -> None:
        self._source.folder = os.fspath(path)

    def set_model_file(self, path: Text, /) -> None:
        self._source.graph = os.fspath(path)

    def set_param_file(self, path: Text, /) -> None:
        self._source.weights = os.fspath(path)

    def set_modelset_dir(self, path: Text, /) -> None:
        """A folder of models' folders. Each is written under its name into the output folder."""
        self._model_set = os.fspath(path)

    def set_optimize_out(self, path: Text, /) -> None:
        self._output = os.fspath(path)

    def set_model_type(self, kind: str, /) -> None:
        self._kind = _one_of(_KINDS, kind, "the model type")

    def set_quant_model(self, quantizes: bool, /) -> None:
        self._quantizes = quantizes

    def set_quant_type(self, name: str, /) -> None:
        self._quant_type = _one_of(list(_WEIGHTS), name, "the quant type")

    def enable_fp16(self) -> None:
        self._halves = True

    def set_sparse_model(self, is_sparse: bool, /) -> None:
        self._is_sparse = is_sparse

    def set_sparse_threshold(self, threshold: float, /) -> None:
        """Ignored: a layer gets sparse kernels where they are the faster."""

    def set_valid_places(self, targets: str, /) -> None:
        """Ignored: the device is chosen when the file is loaded."""

    def set_passes_internal(self, passes: Sequence[str], /) -> None:
        """Paddle Lite's passes do not exist here."""

    def record_model_info(self, records: bool = True, /) -> None:
        self._records = records

    def run(self) -> None:
        if not self._output:
            raise InputError("no output is named: give optimize_out")
        jobs = [(self._source, Path(self._output))]
        if self._model_set:
            folders = sorted(path for path in Path(self._model_set).glob("[!.]*") if path.is_dir())
            if not folders:
                raise InputError(f"{self._model_set} holds no folders of models")
            jobs = [(Source(folder=str(path)), Path(self._output, path.name)) for path in folders]
        weights = _WEIGHTS[self._quant_type] if self._quantizes else "fp16" if self._halves else None
        for source, output in jobs:
            path = write(source, output, self._kind, weights=weights, sparse=self._is_sparse)
            print(f"Wrote {path}, which loads in Sampan and not in Paddle Lite.")
        if self._records:
            print("No list of ops is needed: a trimmed build of Sampan takes the models themselves.")

    def run_optimize(
        self, folder: str, graph: str, weights: str, kind: str, targets: str, output: str, /
    ) -> None:
        self._source = Source(folder, graph, weights)
        self.set_model_type(kind)
        self.set_optimize_out(output)
        self.run()

    def check_if_model_supported(self, prints_ops: bool = True, /) -> None:
        """Raises an error that lists all that the model needs and Sampan lacks."""
        self._source.load(threads=1)
        if prints_ops:
            with self._source.on_disk() as model:
                sys.stdout.flush()
                _native.run_command(["inspect", str(model)], str)

    def visualize_optimized_nb_model(self, model: Text, folder: Text, /) -> list[str]:
        """Writes FOLDER/NAME.json, which Netron shows, and returns [NAME]."""
        name = Path(model).stem
        Path(folder).mkdir(parents=True, exist_ok=True)
        opt(Path(model), Path(folder, f"{name}.json"))
        return [name]

    def print_all_ops(self) -> None:
        print(*_ops(), sep="\n")

    print_supported_ops = display_kernels_info = print_all_ops

    def print_all_ops_in_md_dormat(self) -> None:  # As Paddle Lite spells it.
        print("| Op |", "|---|", *(f"| `{name}` |" for name in _ops()), sep="\n")

    def version(self) -> str:
        return VERSION

    def executablebin_help(self) -> None:
        _parser().print_help()

    help = executablebin_help


def _one_of(choices: Sequence[str], value: str, what: str) -> str:
    if value not in choices:
        raise InputError(f"{what} is {' or '.join(choices)}, not {value!r}")
    return value


def _ops() -> list[str]:
    return sorted({name for dialect in _native.supported_ops() for name in dialect})


# Each flag with a value, the method that takes it, and its help.
_VALUES = {
    "model_dir": (Opt.set_model_dir, "a model's folder"),
    "model_file": (Opt.set_model_file, "a graph file"),
    "param_file": (Opt.set_param_file, "its weights"),
    "model_set": (Opt.set_modelset_dir, "a folder of models' folders"),
    "optimize_out": (Opt.set_optimize_out, "where to write; .nb is added"),
    "optimize_out_type": (
        Opt.set_model_type,
        "naive_buffer (one file), or protobuf (a folder that Netron shows)",
    ),
    "quant_type": (Opt.set_quant_type, "QUANT_INT16 or QUANT_INT8"),
    "valid_targets": (Opt.set_valid_places, "ignored: the file serves every device"),
}
_SWITCHES = {
    "quant_model": "store the weights as --quant_type says",
    "enable_fp16": "store the weights as float16",
    "sparse_model": "use sparse kernels where they are the faster",
    "record_tailoring_info": "ignored: a trimmed build takes the models themselves",
    "print_model_ops": "describe the model, or list what it needs and Sampan lacks",
    **dict.fromkeys(("print_all_ops", "print_supported_ops", "display_kernels"), "list the ops"),
    "print_all_ops_in_md_format": "list the ops in Markdown",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m sampan.compat.lite", description="Stands in for paddle_lite_opt."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    for name, (_, help) in _VALUES.items():
        parser.add_argument(
            f"--{name}", *["--model_set_dir"] * (name == "model_set"), metavar="VALUE", help=help
        )
    for name, help in _SWITCHES.items():
        parser.add_argument(
            f"--{name}", nargs="?", const="true", type=str.lower, choices=("true", "false"), help=help
        )
    parser.add_argument("--sparse_threshold", type=float, metavar="SHARE", help="ignored")
    parser.add_argument("--optimized_nb_model_path", metavar="FILE", help="a model to be shown")
    parser.add_argument(
        "--visualization_file_output_path", metavar="DIR", help="where to write it for Netron"
    )
    return parser


def main() -> int:
    flags = vars(_parser().parse_args())
    on = {name for name in _SWITCHES if flags[name] == "true"}
    tool = Opt()
    try:
        for name, (setter, _) in _VALUES.items():
            if flags[name] is not None:
                setter(tool, flags[name])
        tool.set_quant_model("quant_model" in on)
        tool.set_sparse_model("sparse_model" in on)
        tool.record_model_info("record_tailoring_info" in on)
        if "enable_fp16" in on:
            tool.enable_fp16()
        if "print_all_ops_in_md_format" in on:
            tool.print_all_ops_in_md_dormat()
        elif on & {"print_all_ops", "print_supported_ops", "display_kernels"}:
            tool.print_all_ops()
        elif "print_model_ops" in on:
            tool.check_if_model_supported()
        elif shown := flags["optimized_nb_model_path"]:
            tool.visualize_optimized_nb_model(shown, flags["visualization_file_output_path"] or ".")
        else:
            tool.run()
    except (Error, OSError) as error:
        print(f"sampan: {error}", file=sys.stderr)
        return 1
    return 0
