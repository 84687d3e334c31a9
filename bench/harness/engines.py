"""Each engine, set up for its best speed at batch 1 in f32, as a function from named arrays to arrays.

These run in the contestants' processes, and import their engine when called: that is part of the cold start.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Feed = dict[str, Any]
Run = Callable[[Feed], list[Any]]


def sampan(graph: str, threads: int, isa: str | None, device: str = "cpu", **_: Any) -> Run:
    import sampan

    return sampan.load(graph, threads=threads, isa=isa, device=device).run


def onnxruntime(onnx: str, threads: int, **_: Any) -> Run:
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    return lambda feed: list(session.run(None, feed))


def openvino(graph: str, onnx: str, threads: int, shapes: dict[str, list[int]] | None, **_: Any) -> Run:
    import openvino

    core = openvino.Core()
    model = core.read_model(graph if graph.endswith(".pdmodel") else onnx)
    if shapes:
        model.reshape(shapes)
    # Left to itself it picks bf16 where the processor has that.
    core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads})
    request = core.compile_model(model, "CPU", {"PERFORMANCE_HINT": "LATENCY"}).create_infer_request()
    return lambda feed: list(request.infer(feed, share_inputs=True).to_tuple())


def mnn(mnn: str, threads: int, names: list[str], **_: Any) -> Run:
    from MNN import expr, nn

    manager = nn.create_runtime_manager(({"backend": 0, "precision": "high", "numThread": threads},))
    module = nn.load_module_from_file(mnn, names, [], runtime_manager=manager)

    def variable(array: Any) -> Any:
        if array.dtype == np.float32:
            return expr.const(array, array.shape, expr.NCHW, expr.float)
        return expr.const(array.astype(np.int32), array.shape, expr.NCHW, expr.int)

    def run(feed: Feed) -> list[Any]:
        outputs = module.forward([variable(feed[name]) for name in names])
        return [np.array(expr.convert(output, expr.NCHW).read()) for output in outputs]

    return run


def paddle(graph: str, weights: str, threads: int, **_: Any) -> Run:
    import paddle.inference

    config = paddle.inference.Config(graph, weights)
    config.set_cpu_math_library_num_threads(threads)
    config.enable_mkldnn()
    config.disable_glog_info()
    predictor = paddle.inference.create_predictor(config)
    inputs = {name: predictor.get_input_handle(name) for name in predictor.get_input_names()}
    outputs = [predictor.get_output_handle(name) for name in predictor.get_output_names()]

    def run(feed: Feed) -> list[Any]:
        for name, handle in inputs.items():
            handle.copy_from_cpu(feed[name])
        predictor.run()
        return [handle.copy_to_cpu() for handle in outputs]

    return run
