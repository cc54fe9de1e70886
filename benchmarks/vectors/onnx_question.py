"""Embeds one question at a time with MiniLM in ONNX Runtime, in int8."""

import time

import numpy as np
import onnxruntime
import tokenizers
from huggingface_hub import hf_hub_download
from protocol import Floats

MODEL, ONNX_COPY = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"


class QuestionEmbedder:
    def __init__(self, graph: str, threads: int) -> None:
        tokeniser = tokenizers.Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        tokeniser.padding = None
        self.tokeniser = tokeniser.compile()
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads
        # Its threads spin within a run, but must leave the cores to the search that follows.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def embed(self, question: str) -> tuple[Floats, float]:
        """Returns the unit vector, and this thread's processor time in the tokeniser and the model."""
        start = time.thread_time()
        ids = np.array([self.tokeniser.encode(question).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        rows = self.session.run(None, feed)[0][0]
        in_model = time.thread_time() - start
        total = rows.sum(axis=0)
        return total / np.linalg.norm(total), in_model


def embedders(fused_graph: str, threads: int) -> dict[str, QuestionEmbedder]:
    """Returns each graph on one thread and on all, by name."""
    onnxruntime.disable_telemetry_events()
    graphs = {"published": str(hf_hub_download(ONNX_COPY, "onnx/model_quantized.onnx")), "fused": fused_graph}
    return {
        f"{name} graph on {'one thread' if count == 1 else f'{count} threads'}": QuestionEmbedder(path, count)
        for name, path in graphs.items()
        for count in sorted({1, threads})
    }
