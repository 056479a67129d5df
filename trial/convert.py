"""Downloads a Llama-style chat model or a BERT embedding model, and writes it as GGUF for llama.cpp.

conda-forge's llama.cpp ships no converter. Usage: convert.py REPOSITORY OUTPUT
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download


def tensors(folder):
    for path in sorted(folder.glob("*.safetensors")):
        data = np.memmap(path, mode="r")
        start = 8 + int(data[:8].view("<u8")[0])
        for name, entry in json.loads(bytes(data[8:start])).items():
            if entry.get("dtype") not in ("BF16", "F32"):
                continue
            raw = data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]]
            if entry["dtype"] == "BF16":
                raw = raw.view("<u2").astype("<u4") << 16
            yield name, raw.view("<f4").reshape(entry["shape"])


def describe_llama(writer, config, folder, tokens):
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def describe_bert(writer, config, folder, tokens):
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    # llama.cpp marks the start of a word, where WordPiece marks its continuation.
    marked = [t if t[0] + t[-1] == "[]" else t[2:] if t.startswith("##") else "\u2581" + t for t in tokens]
    writer.add_token_list(marked)


def main(repository, output):
    folder = Path(snapshot_download(repository, allow_patterns=["config.json", "tokenizer*.json", "model*.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kind = config["model_type"]

    writer = gguf.GGUFWriter(output, kind)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    {"llama": describe_llama, "bert": describe_bert}[kind](writer, config, folder, tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[kind.upper()], config["num_hidden_layers"])
    for name, values in tensors(folder):
        if name.startswith("pooler"):
            continue
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs, where the original rotates the two halves of each head.
            heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        half = kind == "llama" and values.ndim == 2
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), values.astype("<f2" if half else "<f4"))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
