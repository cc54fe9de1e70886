"""Answer with sentence-transformers' own vectors and scores.

Usage: sentence_reference.py FOLDER < jobs.json > answers.json

A job may ask for a variant of its model, with seeded random weights for what is added. That is
saved in FOLDER and loaded again, so it has the files that the library writes for its users.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import (
    Dense,
    LayerNorm,
    Normalize,
    Pooling,
    Transformer,
)
from transformers import AutoModelForSequenceClassification, AutoTokenizer

FLOAT32 = {"dtype": torch.float32}


def save_variant(name: str, variant: str, folder: str) -> None:
    torch.manual_seed(1)
    if variant == "classifier":
        AutoModelForSequenceClassification.from_pretrained(name, num_labels=1, **FLOAT32).save_pretrained(folder)
        AutoTokenizer.from_pretrained(name).save_pretrained(folder)
        return
    transformer = Transformer(name, model_kwargs=FLOAT32)
    width = transformer.get_embedding_dimension()
    norm = LayerNorm(width)
    torch.nn.init.normal_(norm.norm.bias)
    if variant == "scoring modules":
        hidden = Dense(width, width, bias=False, activation_function=torch.nn.GELU())
        score = Dense(width, 1, activation_function=torch.nn.Identity(), module_output_name="scores")
        CrossEncoder(modules=[transformer, Pooling(width, "cls"), hidden, norm, score]).save(folder)
    elif variant == "dense and prompts":
        pooling = Pooling(width, "mean_sqrt_len_tokens", include_prompt=False)
        head = [Dense(width, width), norm, Normalize(), Dense(width, 200, bias=False, activation_function=torch.nn.Identity())]
        prompts = {"query": "Find passages about this: ", "document": "Passage: "}
        SentenceTransformer(modules=[transformer, pooling, *head], prompts=prompts).save(folder)
    else:
        raise ValueError(f"there is no variant {variant!r}")


def answer(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    name, texts = job["Model"], job["Texts"]
    if job["Variant"]:
        save_variant(name, job["Variant"], str(folder))
        name = str(folder)
    if job["Queries"]:
        encoder = CrossEncoder(name, model_kwargs=FLOAT32, max_length=job["Window"] or None)
        pairs = [(query, text) for query in job["Queries"] for text in texts]
        return {"Model": name, "Scores": encoder.predict(pairs, batch_size=1, activation_fn=torch.nn.Identity()).tolist()}
    model = SentenceTransformer(name, model_kwargs=FLOAT32, truncate_dim=job["Dimensions"] or None)
    model.max_seq_length = job["Window"] or model.max_seq_length
    documents, queries = model.encode_document(texts, batch_size=1), model.encode_query(texts[:4], batch_size=1)
    return {"Model": name, "Documents": documents.tolist(), "Queries": queries.tolist()}


if __name__ == "__main__":
    json.dump([answer(job, Path(sys.argv[1], str(i))) for i, job in enumerate(json.load(sys.stdin.buffer))], sys.stdout)
