"""Answer with a BERT model's vectors, worked out in NumPy from its own weights.

Usage: plain_bert.py mean|cls MODEL < texts.json > answer.json
Needs tokenizers 1.0 or later, numpy and huggingface_hub.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]


def read_json(model: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def read_weights(model: str) -> dict[str, Array]:
    data = Path(hf_hub_download(model, "model.safetensors")).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(data, "<f4", math.prod(t["shape"]), start + t["data_offsets"][0]).reshape(t["shape"]).copy()
        for name, t in json.loads(data[8:start]).items()
        if t.get("dtype") == "F32"
    }


def encode(config: Any, weights: dict[str, Array], ids: list[int]) -> Array:
    """Return the last layer's row for each token."""

    def linear(name: str, x: Array) -> Array:
        return np.asarray(x @ weights[name + ".weight"].T + weights[name + ".bias"], np.float32)

    def norm(name: str, x: Array) -> Array:
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + config["layer_norm_eps"])
        return np.asarray(standard * weights[name + ".LayerNorm.weight"] + weights[name + ".LayerNorm.bias"], np.float32)

    words, positions, types = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = norm("embeddings", words[ids] + positions[: len(ids)] + types[0])
    for layer in range(config["num_hidden_layers"]):
        at = f"encoder.layer.{layer}."
        q, k, v = (
            linear(at + "attention.self." + part, x).reshape(len(ids), config["num_attention_heads"], -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = q @ k.swapaxes(1, 2) / math.sqrt(q.shape[-1])
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        attended = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(at + "attention.output", x + linear(at + "attention.output.dense", attended))
        inner = linear(at + "intermediate.dense", x)
        erf = np.fromiter(map(math.erf, (inner / math.sqrt(2)).ravel().tolist()), np.float32).reshape(inner.shape)
        x = norm(at + "output", x + linear(at + "output.dense", inner * (1 + erf) / 2))
    return x


def main() -> None:
    pooling, model = sys.argv[1:]
    path = hf_hub_download(model, "tokenizer.json")
    tokeniser = Tokenizer.from_file(path).compile()
    ids = [tokeniser.encode(text, padding=None, truncation=None).ids for text in json.load(sys.stdin.buffer)]
    config, weights = read_json(model, "config.json"), read_weights(model)
    window: int = read_json(model, "sentence_bert_config.json")["max_seq_length"]
    rows = [encode(config, weights, sequence[:-1][: window - 1] + sequence[-1:]) for sequence in ids]
    vectors = [(x[0] if pooling == "cls" else x.mean(0)).tolist() for x in rows]
    json.dump({"tokeniser": path, "ids": ids, "vectors": vectors}, sys.stdout)


if __name__ == "__main__":
    main()
