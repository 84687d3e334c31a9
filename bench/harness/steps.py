"""Eager work, written once for all frameworks. It runs in the contestants' processes.

Each task returns the function to time, which gives numbers by which the frameworks can be seen to agree.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

# A small task is timed so many times at once, which makes its milliseconds microseconds for one.
REPEATS = 1000

Run = Callable[[Any], Any]


class Framework:
    """Sampan and Paddle spell everything alike. This knows where PyTorch differs."""

    def __init__(self, name: str) -> None:
        self.module: Any = importlib.import_module(name)
        self.nn, self.is_torch = self.module.nn, name == "torch"
        if name != "paddle":
            self.module.set_num_threads(1)

    def tensor(self, array: Any, requires_grad: bool = False) -> Any:
        if self.is_torch:
            return self.module.tensor(array, requires_grad=requires_grad)
        return self.module.to_tensor(array, stop_gradient=not requires_grad)

    def layer(self, name: str, *arguments: Any, **options: Any) -> Any:
        """With matrices and filters, and the biases beside them, drawn alike for all."""
        if self.is_torch:
            name, options = name.replace("2D", "2d"), {k.replace("_attr", ""): v for k, v in options.items()}
        layer = getattr(self.nn, name)(*arguments, **options)
        for i, parameter in enumerate(layer.parameters() if "Norm" not in name else []):
            turn = -1 if self.is_torch and name == "Linear" else 1
            values = noise(i, *list(parameter.shape)[::turn]) * 0.1
            if self.is_torch:
                parameter.data.copy_(self.tensor(values.T if turn < 0 else values))
            else:
                parameter.set_value(values)
        return layer

    def trainer(
        self, layers: list[Any], loss: Callable[[], Any], rate: float, momentum: float, clip: float
    ) -> Run:
        """A step of training. Its answer is the first two losses, so an update lies between them."""
        parameters = [parameter for layer in layers for parameter in layer.parameters()]
        if self.is_torch:
            solver = self.module.optim.SGD(parameters, rate, momentum)
        else:
            kind = self.module.optimizer.Momentum if momentum else self.module.optimizer.SGD
            options = {"momentum": momentum} if momentum else {}
            grad_clip = self.nn.ClipGradByGlobalNorm(clip) if clip else None
            solver = kind(rate, parameters=parameters, grad_clip=grad_clip, **options)
        losses = []

        def step(_: Any) -> list[float]:
            value = loss()
            value.backward()
            if self.is_torch and clip:
                self.nn.utils.clip_grad_norm_(parameters, clip)
            solver.step()
            (solver.zero_grad if self.is_torch else solver.clear_grad)()
            losses.append(value.item())
            return losses[:2]

        return step


def noise(seed: int, *shape: int) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def add(framework: str, recorded: bool = False) -> Run:
    x = noise(0, 2, 2) if framework == "numpy" else Framework(framework).tensor(noise(0, 2, 2), recorded)

    def run(_: Any) -> Any:
        for _ in range(REPEATS):
            y = x + x
        return y.tolist()

    return run


def linear(framework: str, backward: bool = False) -> Run:
    if framework == "numpy":
        rows, weight, bias = noise(9, 16, 64), noise(0, 64, 64) * 0.1, noise(1, 64) * 0.1

        def plain(_: Any) -> Any:
            for _ in range(REPEATS):
                y = np.maximum(rows @ weight + bias, 0)
            return y[0].tolist()

        return plain
    k = Framework(framework)
    layer, relu, x = k.layer("Linear", 64, 64), k.nn.ReLU(), k.tensor(noise(9, 16, 64))

    def infer(_: Any) -> Any:
        with k.module.no_grad():
            for _ in range(REPEATS):
                y = relu(layer(x))
        return y[0].tolist()

    def learn(_: Any) -> Any:
        (layer.zero_grad if k.is_torch else layer.clear_gradients)()
        for _ in range(REPEATS):
            relu(layer(x)).sum().backward()
        return layer.bias.grad.tolist()

    return learn if backward else infer


def mobilenet(framework: str) -> Run:
    k = Framework(framework)

    def unit(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> list[Any]:
        conv = k.layer("Conv2D", inputs, outputs, size, stride, size // 2, groups=groups, bias_attr=False)
        return [conv, k.layer("BatchNorm2D", outputs), k.nn.ReLU()]

    layers, width = unit(3, 32, 3, 2), 32
    blocks = [
        (64, 1),
        (128, 2),
        (128, 1),
        (256, 2),
        (256, 1),
        (512, 2),
        *[(512, 1)] * 5,
        (1024, 2),
        (1024, 1),
    ]
    for outputs, stride in blocks:
        layers += unit(width, width, 3, stride, width) + unit(width, outputs, 1)
        width = outputs
    model = k.nn.Sequential(
        *layers, k.layer("AdaptiveAvgPool2D", 1), k.nn.Flatten(), k.layer("Linear", width, 1000)
    )
    pictures, labels = k.tensor(noise(0, 8, 3, 224, 224)), k.tensor(np.arange(8))
    if k.is_torch:
        model, pictures = (x.to(memory_format=k.module.channels_last) for x in (model, pictures))
    return k.trainer([model], lambda: k.nn.functional.cross_entropy(model(pictures), labels), 0.001, 0.9, 0)


def ptb(framework: str) -> Run:
    k = Framework(framework)
    embed, project = k.layer("Embedding", 10_000, 200), k.layer("Linear", 200, 10_000)
    cells = [k.layer("LSTMCell", 200, 200) for _ in range(2)]
    text = np.random.default_rng(0).integers(0, 10_000, [21, 20])
    words, following = k.tensor(text[:-1]), k.tensor(text[1:].reshape(-1))
    zeros = k.tensor(np.zeros([20, 200], np.float32))
    concat = (k.module.ops if framework == "sampan" else k.module).concat

    def loss() -> Any:
        states, outputs, inputs = [(zeros, zeros)] * 2, [], embed(words)
        for t in range(20):
            x = inputs[t]
            for depth, cell in enumerate(cells):
                result = cell(x, states[depth])
                x, states[depth] = result[0], result if k.is_torch else result[1]
            outputs.append(x)
        return k.nn.functional.cross_entropy(project(concat(outputs)), following)

    return k.trainer([embed, *cells, project], loss, 1.0, 0, 5.0)
