#!/bin/sh
# Fetches llama.cpp, a small chat model and an embedding model into trial/.cache. Needs micromamba and Python.
set -eu
cd "$(dirname "$0")"
CHAT_MODEL=${CHAT_MODEL:-HuggingFaceTB/SmolLM2-1.7B-Instruct}
mkdir -p .cache

[ -x .cache/llama/bin/llama-server ] || micromamba create --yes --quiet --prefix "$PWD/.cache/llama" --channel conda-forge 'llama.cpp=9222=cpu*'
python3 -m venv .cache/python
.cache/python/bin/pip install --quiet --disable-pip-version-check gguf huggingface_hub

if [ ! -e .cache/chat.gguf ]; then
  .cache/python/bin/python convert.py "$CHAT_MODEL" .cache/half.gguf
  .cache/llama/bin/llama-quantize .cache/half.gguf .cache/chat.gguf Q8_0 > /dev/null 2>&1
  rm .cache/half.gguf
fi
[ -e .cache/embedding.gguf ] || .cache/python/bin/python convert.py sentence-transformers/all-MiniLM-L6-v2 .cache/embedding.gguf
