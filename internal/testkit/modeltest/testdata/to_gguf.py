"""Writes a BERT model of the hub as GGUF, for llama-server: to_gguf.py MODEL FILE."""

import json
import re
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

NAMES: dict[str, str] = {
    r"embeddings\.word_embeddings": "token_embd",
    r"embeddings\.position_embeddings": "position_embd",
    r"embeddings\.token_type_embeddings": "token_types",
    r"embeddings\.LayerNorm": "token_embd_norm",
    r"encoder\.layer\.(\d+)\.attention\.self\.([qkv])\w+": r"blk.\1.attn_\2",
    r"encoder\.layer\.(\d+)\.attention\.output\.dense": r"blk.\1.attn_output",
    r"encoder\.layer\.(\d+)\.attention\.output\.LayerNorm": r"blk.\1.attn_output_norm",
    r"encoder\.layer\.(\d+)\.intermediate\.dense": r"blk.\1.ffn_up",
    r"encoder\.layer\.(\d+)\.output\.dense": r"blk.\1.ffn_down",
    r"encoder\.layer\.(\d+)\.output\.LayerNorm": r"blk.\1.layer_output_norm",
}

# A cross-encoder has these too.
HEAD: dict[str, str] = {
    r"pooler\.dense": "cls",
    r"classifier": "cls.output",
}


def respell(token: str) -> str:
    """llama.cpp marks the pieces that start a word, and WordPiece those that do not."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else "\u2581" + token


def main(model: str, path: str) -> None:
    config = json.loads(Path(hf_hub_download(model, "config.json")).read_bytes())
    ids: dict[str, int] = json.loads(Path(hf_hub_download(model, "tokenizer.json")).read_bytes())["model"]["vocab"]

    out = gguf.GGUFWriter(path, "bert")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    scores = config["architectures"][0].endswith("ForSequenceClassification")
    out.add_pooling_type(gguf.PoolingType.RANK if scores else gguf.PoolingType.MEAN)
    out.add_tokenizer_model("bert")
    out.add_token_type_count(config["type_vocab_size"])
    out.add_token_list([respell(token) for token in sorted(ids, key=ids.__getitem__)])

    for name, tensor in load_file(hf_hub_download(model, "model.safetensors")).items():
        layer, _, part = name.removeprefix("bert.").rpartition(".")
        for pattern, renamed in (NAMES | HEAD if scores else NAMES).items():
            if match := re.fullmatch(pattern, layer):
                out.add_tensor(f"{match.expand(renamed)}.{part}", tensor)

    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
