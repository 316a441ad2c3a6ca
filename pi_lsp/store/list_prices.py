"""Looks up a model's list prices. The table is a copy of genai-prices' own, kept in the cache folder."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.store import cache

if TYPE_CHECKING:
    from pi_lsp.store.price_table import RowsByTier

BUNDLED_TABLE = os.path.join(os.path.dirname(__file__), "list_prices.bin")
"""The VS Code extension has this file in place of the library, whose dependencies would double its size."""

# These are the agents' names for providers that the table calls something else.
_PROVIDERS = {
    "amazon-bedrock": "aws",
    "azure-openai-responses": "azure",
    "google-vertex": "google",
    "openai-codex": "openai",
    "xai": "x-ai",
}
# Only their makers run these models, so an unknown provider is a gateway to them. But a local model can have any name.
_MAKERS = {"claude-": "anthropic", "gemini-": "google", "gpt-5": "openai", "gpt-6": "openai"}
_LOCAL_PROVIDER = lazy_regex(r"local|llama|lm.?studio|vllm|mlx|^oss$")
_SNAPSHOT = lazy_regex(r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest))?(?:-v\d:\d)?(?:\[1m\])?$")


class ListPrices:
    """The table of list prices. It is loaded when the first price is needed."""

    def __init__(self, cache_dir: str) -> None:
        self._cache_dir = cache_dir
        self._table: dict[str, bytes] = {}
        self._models_by_provider: dict[str, dict[str, RowsByTier]] = {}

    def of(self, model: str) -> "RowsByTier":
        """Find `provider/name` by its exact name, with or without the date of a snapshot. Return {} if unknown."""
        provider, _, name = model.lower().partition("/") if "/" in model else ("", "", model.lower())
        if not name or _LOCAL_PROVIDER.search(provider):
            return {}
        provider = _PROVIDERS.get(provider, provider)
        if provider not in self.load():
            provider = next((maker for start, maker in _MAKERS.items() if name.startswith(start)), "")
        if provider not in self._models_by_provider:
            self._models_by_provider[provider] = cache.unpack_compressed(self.load().get(provider)) or {}
        models = self._models_by_provider[provider]
        return models.get(name) or models.get(_SNAPSHOT.sub("", name, count=1), {})

    def load(self) -> dict[str, bytes]:
        """Return the packed models of each provider."""
        self._table = self._table or _read(BUNDLED_TABLE) or _cached_table(self._cache_dir)
        return self._table


def _cached_table(cache_dir: str) -> dict[str, bytes]:
    path = os.path.join(cache_dir, f"prices-{_library_version()}.bin")
    return _read(path) or _rebuilt(path)


def _read(path: str) -> dict[str, bytes]:
    with suppress(OSError), open(path, "rb") as file:
        return cache.unpack(file.read()) or {}
    return {}


def _rebuilt(path: str) -> dict[str, bytes]:
    from pi_lsp.store.files import make_private_folder, write_over
    from pi_lsp.store.price_table import packed_table

    packed = packed_table()
    with suppress(OSError):
        make_private_folder(os.path.dirname(path))
        write_over(path, packed)
    return dict(cache.unpack(packed))


@lru_cache(1)
def _library_version() -> str:
    """Read the version off the name of its metadata folder, since even `importlib.metadata` is slow to import."""
    for folder in sys.path:
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.startswith("genai_prices-") and name.endswith(".dist-info"):
                    return name.removeprefix("genai_prices-").removesuffix(".dist-info")
    from importlib.metadata import version

    return version("genai-prices")
