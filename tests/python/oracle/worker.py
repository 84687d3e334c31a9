"""The process that holds Paddle. It runs under Paddle's own Python, and imports nothing of ours.

Each line of its input names a folder with `request.json` and `arrays.npz`. It builds the model
there, runs the saved files, writes Paddle's outputs, and answers with one line: empty, or the
reason for a refusal. The work is done in a forked child, so a crash costs no second import.
"""

import ast
import importlib.util
import json
import os
import signal
import sys
import textwrap
import types
import warnings
from pathlib import Path

import numpy as np
import paddle
from paddle import inference

PIR = not paddle.__version__.startswith("2.")
TIME_LIMIT = 240  # seconds for one request
REQUESTS_PER_CHILD = 300  # Paddle keeps a little of every program that it has seen


def op(kind, inputs, outputs, attrs=None, unused=None):
    """Appends a legacy op as it is, and returns the variables of `outputs` in one flat list."""
    block = paddle.static.default_main_program().current_block()

    def variables(dtypes):
        return [
            block.create_var(name=paddle.utils.unique_name.generate(kind), dtype=dtype)
            for dtype in ([dtypes] if isinstance(dtypes, str) else dtypes)
        ]

    slots = {slot: variables(dtypes) for slot, dtypes in {**outputs, **(unused or {})}.items()}
    block.append_op(type=kind, inputs=inputs, outputs=slots, attrs=attrs or {})
    return [variable for slot in outputs for variable in slots[slot]]


def names():
    """What a case's source may use."""
    return {
        "paddle": paddle,
        "nn": paddle.nn,
        "F": paddle.nn.functional,
        "_C_ops": paddle._C_ops,
        "np": np,
        "op": op,
        "inf": float("inf"),
        "nan": float("nan"),
    }


def function_body(source):
    """The source, with a last bare expression turned into `return`."""
    tree = ast.parse(source)
    if isinstance(tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Return(tree.body[-1].value)
    return ast.unparse(tree)


def flatten(result):
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in flatten(item)]
    return [] if result is None else [result]


def parameter(name, array):
    attr = paddle.ParamAttr(name=name, initializer=paddle.nn.initializer.Constant(0))
    return paddle.create_parameter(list(array.shape), str(array.dtype), attr=attr)


def needs_copy(output, earlier):
    """PIR cannot fetch an input or one value twice, and drops a last `scale` by 1 with its bias."""
    maker = output.get_defining_op().name()
    return maker in ("pd_op.data", "pd_op.scale") or any(output.is_same(x) for x in earlier)


def export_static(request, arrays, prefix):
    paddle.enable_static()
    main, startup, scope = paddle.static.Program(), paddle.static.Program(), paddle.static.Scope()
    executor = paddle.static.Executor(paddle.CPUPlace())
    with (
        paddle.static.program_guard(main, startup),
        paddle.static.scope_guard(scope),
        paddle.utils.unique_name.guard(),
    ):
        known = {**names(), "self": types.SimpleNamespace()}
        for spec in request["inputs"]:
            levels = len(spec["lod"])
            known[spec["name"]] = paddle.static.data(
                spec["name"], spec["shape"], spec["dtype"], lod_level=levels
            )
        for name in request["weights"]:
            known[name] = parameter(name, arrays[name])
        initializers = len(startup.global_block().ops)
        body = textwrap.indent(request["setup"] + "\n" + function_body(request["source"]), " ")
        exec(f"def forward():\n{body}", known)
        outputs = flatten(known["forward"]())
        if len(startup.global_block().ops) > initializers:  # the source made layers of its own
            executor.run(startup)
        for name in request["weights"]:
            scope.var(name).get_tensor().set(arrays[name], paddle.CPUPlace())
        inputs = [known[spec["name"]] for spec in request["inputs"]]
        if PIR:
            outputs = [paddle.assign(x) if needs_copy(x, outputs[:i]) else x for i, x in enumerate(outputs)]
        paddle.static.save_inference_model(
            prefix, inputs, outputs, executor, program=main, skip_prune_program=True
        )


def export_jit(request, arrays, prefix):
    """Exports through `paddle.jit`, which reads the function's text from a file."""
    paddle.disable_static()
    arguments = ", ".join(spec["name"] for spec in request["inputs"])
    body = [f"{name} = self.{name}" for name in request["weights"]]
    body.append(function_body(request["source"]))
    file = Path(prefix).with_name("net.py")
    file.write_text(
        "class Net(nn.Layer):\n def __init__(self):\n  super().__init__()\n"
        + textwrap.indent(request["setup"], "  ")
        + f"\n def forward(self, {arguments}):\n"
        + textwrap.indent("\n".join(body), "  ")
    )
    spec = importlib.util.spec_from_file_location("net", file)
    module = sys.modules["net"] = importlib.util.module_from_spec(spec)
    vars(module).update(names())
    spec.loader.exec_module(module)
    with paddle.utils.unique_name.guard():
        net = module.Net()
        for name in request["weights"]:
            setattr(net, name, parameter(name, arrays[name]))
            getattr(net, name).set_value(arrays[name])
        net.eval()
        specs = [paddle.static.InputSpec(s["shape"], s["dtype"], s["name"]) for s in request["inputs"]]
        paddle.jit.save(paddle.jit.to_static(net, specs, full_graph=True), prefix)


def predict(request, arrays, folder):
    """Runs the saved files on Paddle's plain kernels, and writes one file for each run."""
    graph, weights = folder / ("model.json" if PIR else "model.pdmodel"), folder / "model.pdiparams"
    if weights.exists():
        config = inference.Config(str(graph), str(weights))
    else:
        config = inference.Config()
        config.set_prog_file(str(graph))
    config.disable_gpu()
    config.disable_mkldnn()
    config.switch_ir_optim(False)
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(1)
    predictor = inference.create_predictor(config)
    for run in range(request["runs"]):
        case = {}
        for spec in request["inputs"]:
            name = spec["name"]
            if name not in predictor.get_input_names():  # pruned, for nothing reads it
                continue
            handle = predictor.get_input_handle(name)
            case[f"in:{name}"] = arrays[f"{name}:{run}"]
            handle.copy_from_cpu(case[f"in:{name}"])
            if spec["lod"]:
                handle.set_lod(spec["lod"])
            for level, starts in enumerate(spec["lod"]):
                case[f"lod:{name}:{level}"] = np.array(starts)
        predictor.run()
        for index, name in enumerate(predictor.get_output_names()):
            case[f"out:{index}"] = predictor.get_output_handle(name).copy_to_cpu()
        np.savez(folder / f"case{run}.npz", **case)


def answer(folder):
    request = json.loads((folder / "request.json").read_text())
    arrays = dict(np.load(folder / "arrays.npz"))
    paddle.seed(0)
    np.random.seed(0)
    try:
        (export_jit if request["jit"] else export_static)(request, arrays, str(folder / "model"))
        predict(request, arrays, folder)
    except Exception as error:
        text = str(error).split("Error Message Summary:")[-1]
        return " ".join(f"{type(error).__name__}: {text}".split())[:600]
    return ""


def serve(replies):
    """Answers requests in a child. Returns its exit status: 0 at the end of the input."""
    for _ in range(REQUESTS_PER_CHILD):
        line = sys.stdin.readline()
        if not line:
            return 0
        signal.alarm(TIME_LIMIT)
        reason = answer(Path(line.rstrip("\n")))
        signal.alarm(0)
        print(reason, file=replies, flush=True)
    return os.EX_TEMPFAIL


def main():
    warnings.simplefilter("ignore")
    paddle.disable_signal_handler()
    replies = os.fdopen(int(sys.argv[1]), "w", errors="replace")
    while True:
        if (child := os.fork()) == 0:
            os._exit(serve(replies))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            os._exit(0)
        if status != os.EX_TEMPFAIL:
            print(f"Paddle died with status {status}", file=replies, flush=True)


if __name__ == "__main__":
    main()
