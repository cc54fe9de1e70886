"""Answer with the reference tokeniser's ids, or ONNX Runtime's vectors.

Usage: reference.py ids|vectors MODEL < texts.json > answer.json
Needs tokenizers 1.0 or later, onnxruntime, numpy and huggingface_hub.
"""

import json
import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

ONNX_COPIES = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}


def embed(model: str, sequences: list[list[int]]) -> list[list[float]]:
    """Cut each sequence to the window, and take the mean of its tokens' rows."""
    with open(hf_hub_download(model, "sentence_bert_config.json"), encoding="utf-8") as file:
        window: int = json.load(file)["max_seq_length"]
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_COPIES[model], "onnx/model.onnx"))
    vectors: list[list[float]] = []
    for sequence in sequences:
        ids = np.array([sequence[:-1][: window - 1] + sequence[-1:]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(session.run(None, feed)[0][0].mean(axis=0).tolist())
    return vectors


def main() -> None:
    mode, model = sys.argv[1:]
    texts: list[str] = json.load(sys.stdin.buffer)
    path = hf_hub_download(model, "tokenizer.json")
    tokeniser = Tokenizer.from_file(path).compile()
    ids = [tokeniser.encode(text, padding=None, truncation=None).ids for text in texts]
    json.dump({"tokeniser": path, "ids": ids, "vectors": embed(model, ids) if mode == "vectors" else []}, sys.stdout)


if __name__ == "__main__":
    main()
