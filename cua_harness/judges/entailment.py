"""An entailment model from Hugging Face, run on this machine."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from cua_harness.basics.errors import UsageError
from cua_harness.judges.local import Chances

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_BATCH, _MOST_TOKENS = 8, 512


def _fastest_type() -> torch.dtype:
    """bfloat16 is four times as fast on a processor that has instructions for it, and slower on any other."""
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.bfloat16 if capabilities.get("avx512_bf16") else torch.float32


class Entailment:
    def __init__(self, name: str) -> None:
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = AutoModelForSequenceClassification.from_pretrained(
                name, use_safetensors=True, dtype=_fastest_type()
            ).eval()
        except (OSError, ValueError) as error:
            raise UsageError(f"The model {name} could not be loaded. {str(error).splitlines()[0][:300]}") from None
        self._labels = [label.lower() for _, label in sorted(self._model.config.id2label.items())]
        if "entailment" not in self._labels:
            raise UsageError(f"{name} is not an entailment model: its labels are {', '.join(self._labels)[:200]}.")

    def __call__(self, pairs: list[tuple[str, str]]) -> list[Chances]:
        return [one for start in range(0, len(pairs), _BATCH) for one in self._batch(pairs[start : start + _BATCH])]

    def _batch(self, pairs: list[tuple[str, str]]) -> list[Chances]:
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        inputs = self._tokenizer(
            premises, hypotheses, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            rows = self._model(**inputs).logits.float().softmax(-1).tolist()
        by_label = [dict(zip(self._labels, row, strict=True)) for row in rows]
        return [Chances(one["entailment"], one.get("contradiction", 0)) for one in by_label]
