"""export_minilm.py FOLDER: all-MiniLM-L6-v2 from the hub as a Paddle model, with sentences for it."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

NAME = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS, LAYERS, EPSILON = 384, 12, 6, 1e-12
# Paddle's name for each part of a layer, and BERT's.
PARTS = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}
QUERIES = ["hello", "How do I reset my password?", "Cheap flights to Lisbon in May", "3.14 + 2 = 5.14 !!!"]


def export(weights: dict[str, Any], folder: Path) -> None:
    import paddle

    def table(name: str) -> Any:
        values = weights[f"embeddings.{name}_embeddings.weight"]
        layer = paddle.nn.Embedding(*values.shape)
        layer.weight.set_value(values)
        return layer

    def encoder_layer(index: int) -> Any:
        layer = paddle.nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", layer_norm_eps=EPSILON)
        for name, parameter in layer.named_parameters():
            part, kind = name.rsplit(".", 1)
            parameter.set_value(
                np.ascontiguousarray(weights[f"encoder.layer.{index}.{PARTS[part]}.{kind}"].T)
            )
        return layer

    class MiniLM(paddle.nn.Layer):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.words, self.places, self.kinds = table("word"), table("position"), table("token_type")
            self.norm = paddle.nn.LayerNorm(WIDTH, EPSILON)
            self.norm.set_state_dict(
                {key: weights[f"embeddings.LayerNorm.{key}"] for key in ("weight", "bias")}
            )
            self.encoder = paddle.nn.Sequential(*map(encoder_layer, range(LAYERS)))

        def forward(self, tokens: Any) -> Any:
            places = paddle.cumsum(paddle.ones_like(tokens), axis=1) - 1
            embedded = self.words(tokens) + self.places(places) + self.kinds(paddle.zeros_like(tokens))
            return self.encoder(self.norm(embedded)).mean(axis=1)

    model = MiniLM()
    model.eval()
    paddle.jit.save(model, str(folder / "model"), [paddle.static.InputSpec([None, None], "int64", "tokens")])


def main(folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    export(load_file(hf_hub_download(NAME, "model.safetensors")), folder)
    tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
    tokenizer.no_padding()
    text = (Path(__file__).parents[2] / "LICENSE").read_text()
    sentences = [*QUERIES, *(part for part in re.split(r"[.;]\s", text) if len(part.split()) > 3)]
    np.savez(folder / "sentences.npz", *(np.array([tokenizer.encode(each).ids]) for each in sentences))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
