"""quantize_onnx.py MODEL OUTPUT [SAMPLE.npz...]: ONNX Runtime's quantizer, per channel.

It runs in the peers' environment. With no samples, the activations are quantized at run time.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def main(model: str, output: str, *files: str) -> None:
    from onnxruntime import quantization

    signed, unsigned = quantization.QuantType.QInt8, quantization.QuantType.QUInt8
    with tempfile.TemporaryDirectory() as folder:
        # This folds the batch norms, which would otherwise stay float between the layers.
        folded = Path(folder) / "folded.onnx"
        quantization.quant_pre_process(model, folded, skip_symbolic_shape=True)
        if not files:
            quantization.quantize_dynamic(folded, output, per_channel=True, weight_type=signed)
            return
        reader = SimpleNamespace(get_next=partial(next, (dict(np.load(file)) for file in files), None))
        quantization.quantize_static(
            folded, output, reader, per_channel=True, activation_type=unsigned, weight_type=signed
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
