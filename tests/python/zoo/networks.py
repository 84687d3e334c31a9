"""Builds networks from the model code in PaddleDetection, PaddleClas and PaddleX, with seeded weights.

This runs under Paddle's Python. Only the packages' model code is imported: their start-up files, and with
them all that downloads or reports, never run.
"""

import importlib
import importlib.machinery
import sys
import types
from pathlib import Path
from unittest import mock

import numpy as np
import paddle

PIR = not paddle.__version__.startswith("2.")
PACKAGES = ("ppdet", "paddleclas", "paddlex")
# Packages that are entered without running their `__init__.py`.
BARE = {
    *PACKAGES,
    *["paddleclas.ppcls", "paddleclas.ppcls.arch", "paddleclas.ppcls.arch.backbone"],
    *["paddlex.inference", "paddlex.inference.models", "paddlex.inference.models.common"],
    *["paddlex.modules", "paddlex.modules.base", "paddlex.modules.base.utils"],
    "paddlex.modules.base.utils.pdparams2safetensors",
    *[
        f"paddlex.inference.models.{task}"
        for task in ("text_detection", "text_recognition", "image_classification")
    ],
    "paddlex.inference.models.image_classification.modeling",
    "paddlex.inference.models.common.tokenizer",
}
# What model code imports for training, tracking, drawing or loading weights.
UNUSED = (
    *["cv2", "scipy", "sklearn", "matplotlib", "pycocotools", "prettytable"],
    *["ppdet.data", "ppdet.modeling.mot", "paddleclas.ppcls.utils"],
    *["paddlex.utils.cache", "paddlex.utils.download"],
)


# PaddleDetection's last release on PyPI dates from when indexing a vector gave [1], not a 0-d tensor.
REPAIRS = {
    "ppdet/modeling/proposal_generator/rpn_head.py": {"shape(topk_rois)[0])": "shape(topk_rois)[0:1])"},
    "ppdet/modeling/post_process.py": {
        "bbox_num_i = bbox_num[i]": "bbox_num_i = bbox_num[i:i + 1]",
        "scale_factor[i][0], scale_factor[i][1]": "scale_factor[i, 0:1], scale_factor[i, 1:2]",
    },
}


class ModelCodeOnly:
    """An import hook for `BARE` and `UNUSED`."""

    def __init__(self, root):
        self.root = Path(root)

    def find_spec(self, name, path, target=None):
        if name in BARE or any(name == unused or name.startswith(unused + ".") for unused in UNUSED):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        module = types.ModuleType(spec.name)
        if spec.name in BARE:
            spec.submodule_search_locations.append(str(self.root.joinpath(*spec.name.split("."))))
        else:
            module.__all__ = []
            module.__getattr__ = placeholder
        return module

    def exec_module(self, module):
        pass


def placeholder(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return mock.Mock(name=name)


def open_packages(root):
    """Makes the packages under `root` importable afresh, for PaddleDetection's settings are global."""
    for name in [name for name in sys.modules if name.split(".")[0] in PACKAGES]:
        del sys.modules[name]
    if root not in sys.path:
        sys.path.append(root)
        sys.meta_path.insert(0, ModelCodeOnly(root))
    for name, repairs in REPAIRS.items():  # on disk, where `paddle.jit` reads the source
        file = Path(root, name)
        for old, new in repairs.items():
            if old in (source := file.read_text()):
                file.write_text(source.replace(old, new))


def seed_weights(net, run):
    """Draws every weight, then sets each batch norm's statistics from what reaches it during `run()`.

    The packages start their heads at zero and their statistics at one, and then outputs would hardly depend
    on the picture.
    """
    rng = np.random.default_rng(0)

    def assign(parameter, values):
        parameter.set_value(np.asarray(values, "float32"))

    def measure(norm, inputs):
        x = inputs[0].numpy()
        axes = (0, *range(2, x.ndim))
        assign(norm._mean, x.mean(axes))
        assign(norm._variance, x.var(axes) + 0.1 * np.square(x).mean())

    hooks = []
    for layer in net.sublayers():
        weight, bias = getattr(layer, "weight", None), getattr(layer, "bias", None)
        if hasattr(layer, "_variance"):
            # Swish is nearly straight in this range. Around 0 it magnifies outliers, layer after layer.
            assign(weight, rng.uniform(0.4, 0.7, weight.shape))
            assign(bias, rng.uniform(0, 1, bias.shape))
            hooks.append(layer.register_forward_pre_hook(measure))
        elif isinstance(layer, (paddle.nn.Conv2D, paddle.nn.Conv2DTranspose, paddle.nn.Linear)):
            terms = np.prod(weight.shape[1:]) if isinstance(layer, paddle.nn.Conv2D) else weight.shape[0]
            if not weight.stop_gradient or weight.shape[0] > 1:  # one frozen filter is a fixed sum
                assign(weight, rng.standard_normal(weight.shape, "float32") / np.sqrt(terms))
            if bias is not None:
                assign(bias, rng.uniform(-0.2, 0.2, bias.shape))
    net.eval()
    with paddle.no_grad():
        run()
    for hook in hooks:
        hook.remove()


def multiclass_nms(boxes, scores, score_threshold, nms_top_k, keep_top_k, **options):
    settings = [options[name] for name in ("nms_threshold", "normalized", "nms_eta")]
    settings.append(options.get("background_label", -1))
    out, index, counts = paddle._C_ops.multiclass_nms3(
        boxes, scores, options.get("rois_num"), score_threshold, nms_top_k, keep_top_k, *settings
    )
    return out, counts, index


def matrix_nms(bboxes, scores, **options):
    return paddle.vision.ops.matrix_nms(bboxes, scores, **options)


class MasksWithMargins:
    """Pastes masks at the threshold and 1e-4 to either side of it, to show which pixels are close calls.

    Each goes into a box of its own that is fixed. A detected box may be a pixel or two high, and there the
    rounding in its corners alone moves a pasted probability by 1e-3.
    """

    def __init__(self, paste):
        self.loose, self.paste, self.strict = type(paste)(0.5 - 1e-4), paste, type(paste)(0.5 + 1e-4)

    def __call__(self, masks, boxes, *rest):
        rows = paddle.cumsum(paddle.ones_like(boxes), 0)
        inputs = masks, rows * 2.5 + paddle.to_tensor([0, 0, -8.3, 5.1, 70.7, 50.2]), *rest
        return paddle.stack([self.loose(*inputs), self.paste(*inputs), self.strict(*inputs)])


class Detector(paddle.nn.Layer):
    """A PaddleDetection model from its configuration, prepared as its export tool would."""

    def __init__(self, architecture, config):
        super().__init__()
        importlib.import_module("ppdet.modeling")
        workspace = importlib.import_module("ppdet.core.workspace")
        if PIR:  # The last release on PyPI writes these ops in the legacy dialect alone.
            ops = importlib.import_module("ppdet.modeling.ops")
            ops.multiclass_nms = paddle.jit.not_to_static(multiclass_nms)
            ops.matrix_nms = paddle.jit.not_to_static(matrix_nms)
        workspace.merge_config(config)
        self.net = workspace.create(architecture)
        self.net.deploy = True
        if hasattr(self.net, "mask_post_process"):
            self.net.mask_post_process = MasksWithMargins(self.net.mask_post_process)

    def forward(self, image, scale_factor=None, im_shape=None):
        outputs = self.net({"image": image, "im_shape": im_shape, "scale_factor": scale_factor})
        return list(outputs.values())

    def reach_every_norm(self, image):
        if hasattr(self.net, "rpn_head"):  # Its heads have none, and cannot run eagerly beside NumPy 2.4.
            self.net.backbone({"image": image})
        else:
            self(
                image,
                paddle.ones([len(image), 2]),
                paddle.to_tensor([image.shape[2:]] * len(image), "float32"),
            )

    def prepare(self):
        for layer in self.net.sublayers():
            if hasattr(layer, "convert_to_deploy"):
                layer.convert_to_deploy()


class Classifier(paddle.nn.Layer):
    def __init__(self, module, name):
        super().__init__()
        module = importlib.import_module(f"paddleclas.ppcls.arch.backbone.{module}")
        self.net = getattr(module, name)(pretrained=False)

    def forward(self, image):
        return self.net(image)


class Reader(paddle.nn.Layer):
    """A PaddleX OCR model, whose own `forward` takes and gives NumPy arrays."""

    def __init__(self, task, kind, name):
        super().__init__()
        kind = getattr(importlib.import_module(f"paddlex.inference.models.{task}.modeling"), kind)
        configs = importlib.import_module("paddlex.modules.base.utils.pdparams2safetensors.model_config")
        net = kind(kind.config_class(**configs.MODEL_CONFIGS[name]))
        self.body, self.head = net.model, net.head

    def forward(self, image):
        return self.head(self.body(image))


def build(root, kind, arguments, picture):
    """`kind(*arguments)`, with weights that suit pictures of that height and width."""
    open_packages(root)
    net = globals()[kind](*arguments)
    seed_weights(net, lambda: getattr(net, "reach_every_norm", net)(paddle.randn([2, 3, *picture])))
    if kind == "Detector":
        net.prepare()
    return net
