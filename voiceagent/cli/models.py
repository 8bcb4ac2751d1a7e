"""`voiceagent models`: fetch the models, then list them."""

import json
import sys

from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from voiceagent import models
from voiceagent.config import Config
from voiceagent.language import Language
from voiceagent.speech.choice import chosen_recogniser, chosen_voice
from voiceagent.speech.loading import fetch_model


def show_models(config: Config, names: list[str], as_json: bool) -> None:
    """Fetch `names`, or else what `config` needs. One that fails does not stop the rest, and is reported last."""
    if config.profile == "satellite" and not names:
        print("A satellite needs no model: the wake word's came with the package.", file=sys.stderr)
        return
    wanted = [models.describe(name) for name in names or _needed(config)]
    failures = []
    for model in wanted:
        try:
            if model.name == models.DEFAULT_LLM and not names and config.llm.model is None:
                _fetch_default_llm()
            elif model.role == "recognition" and not names:
                fetch_model(config.recognition, Language(config.language))
            else:
                models.fetch(model.name)
        except models.ModelUnavailable as error:
            failures.append(str(error))
    listed = list((models.manifest() | {model.name: model for model in wanted}).values())
    if as_json:
        _print_json(listed)
    else:
        _print_table(listed)
    if failures:
        raise models.ModelUnavailable("\n".join(failures))


def _needed(config: Config) -> list[str]:
    language = Language(config.language)
    chosen = [chosen_recogniser(config.recognition, language), chosen_voice(config.voice, language)]
    chosen = [
        model for model, engine in zip(chosen, (config.recognition, config.voice), strict=True) if not engine.server
    ]
    if embedding := language.table("examples").get("model"):
        chosen.append(embedding)
    llm = config.llm.model or models.DEFAULT_LLM
    if config.llm.server == "embedded" and not llm.lower().endswith(".gguf"):
        chosen.append(llm)
    return [name for name in chosen if isinstance(name, str)]


def _fetch_default_llm() -> None:
    try:
        models.fetch(models.DEFAULT_LLM)
    except models.ModelUnavailable as error:
        print(f"{error}\nUsing {models.FALLBACK_LLM} instead, for chat only: it cannot call tools.", file=sys.stderr)
        models.fetch(models.FALLBACK_LLM)


def _print_json(listed: list[models.Model]) -> None:
    for model in listed:
        row = {"name": model.name, "role": model.role, "source": model.repo, "size": model.size or None}
        print(json.dumps(row | {"licence": model.licence, "cached": models.is_cached(model.name)}), flush=True)


def _print_table(listed: list[models.Model]) -> None:
    table = Table("Model", "Role", "Download", "Licence", "Cached", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for model in listed:
        role = "llm (chat only)" if model.role == "llm" and not model.tools else model.role
        size = decimal(model.size) if model.size else "?"
        table.add_row(model.name, role, size, model.licence, "yes" if models.is_cached(model.name) else "no")
    console = Console(markup=False, highlight=False)
    console.print(table)
    console.print(f"\nKept in {models.cache_folder()}", soft_wrap=True)
