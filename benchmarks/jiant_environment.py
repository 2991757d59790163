"""jiant 2.2.0 needs old libraries, so it gets an environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

_REQUIREMENTS = """transformers==4.30.2 numpy<2 pandas scikit-learn scipy nltk sacremoses seqeval Levenshtein
bs4 lxml attrs numexpr sentencepiece torch"""
_ROOT = Path(__file__).resolve().parent.parent
# jiant caches its own features with torch.save, and reads them back.
ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}


def jiant_python() -> Path:
    folder = Path(os.environ.get("JIANT_ENV", _ROOT / ".venv-jiant"))
    python = folder / "bin" / "python"
    if not list(folder.glob("lib/*/site-packages/jiant")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [str(python), "-m", "pip", "install", "-c", str(_ROOT / "constraints.txt")]
        subprocess.run([*install, *_REQUIREMENTS.split()], check=True)
        subprocess.run([*install, "--no-deps", "jiant==2.2.0"], check=True)
    return python


def local_model(name: str) -> str:
    """The model's folder, since jiant's old Hub client may not be able to fetch it."""
    from huggingface_hub import snapshot_download

    return snapshot_download(name, allow_patterns=["config.json", "model.safetensors", "vocab.txt", "tokenizer*.json"])
