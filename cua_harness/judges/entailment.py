"""An entailment model from Hugging Face, run on this machine."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from cua_harness.basics.errors import UsageError

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_BATCH, _MOST_TOKENS = 32, 512


class Entailment:
    def __init__(self, name: str) -> None:
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = AutoModelForSequenceClassification.from_pretrained(name, use_safetensors=True).eval()
        except (OSError, ValueError) as error:
            raise UsageError(f"The model {name} could not be loaded. {str(error).splitlines()[0][:300]}") from None
        labels = {label.lower(): n for n, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise UsageError(f"{name} is not an entailment model: its labels are {', '.join(labels)[:200]}.")
        self._label = labels["entailment"]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How likely each premise is to entail its hypothesis."""
        chances: list[float] = []
        for start in range(0, len(pairs), _BATCH):
            premises, hypotheses = map(list, zip(*pairs[start : start + _BATCH], strict=True))
            inputs = self._tokenizer(
                premises, hypotheses, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            )
            with torch.inference_mode():
                chances += self._model(**inputs).logits.softmax(-1)[:, self._label].tolist()
        return chances
