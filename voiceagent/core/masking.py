"""Keeps secrets out of logs and prompts. Like logging, it holds for the whole process."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, unquote

from voiceagent.core.secret_finder import secrets_in

HIDDEN = "***"
MIN_LENGTH = 6  # anything shorter would hide ordinary words; a PIN is the exception
MIN_UNIQUE_LENGTH = 16  # from here on it cannot be part of an innocent word or ID

# Not the spoken PIN: what is hidden would tell a guesser which number it is. actions/pin.py hides it.
_SECRET_NAME = re.compile(r"(?:(?:^|_)(?:key|token|secret|password)|(?<!voiceagent)(?<!safety_)_pin)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^\s/:@\"]{0,200}:)([^\s/\"]{1,500})(?=@)")
_LABELLED = re.compile(
    r"""(?ix) ( \bbearer\ (?=[\w.~+/-]{16})
              | (?:api[_-]?key|(?:access|auth|refresh)[_-]?token|[?&](?:token|pwd)|secret|password)
                (?:\\*"\s?:\s?\\*"|=) )
        [^\s"\\&]+"""
)
_KNOWN_SHAPES = re.compile(r"\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,})")

_secrets: set[str] = set()


def keep_secret(value: str | None) -> None:
    value = (value or "").strip()
    if len(value) >= MIN_LENGTH or (value.isdigit() and len(value) >= 4):
        _secrets.update((value, quote(value, safe=""), json.dumps(value, ensure_ascii=False)[1:-1]))


def keep_secrets_in(settings: object, name: str = "") -> None:
    """Those of a table of settings: values under a name such as `token`, and passwords in URLs."""
    if isinstance(settings, Mapping):
        for key, value in settings.items():
            keep_secrets_in(value, str(key))
    elif isinstance(settings, list):
        for value in settings:
            keep_secrets_in(value)
    elif isinstance(settings, str | int):
        if _SECRET_NAME.search(name):
            keep_secret(str(settings))
        for _, password in _URL_PASSWORD.findall(str(settings)):
            keep_secret(unquote(password))


def keep_secrets_of_the_environment() -> None:
    keep_secrets_in(os.environ)


def mask(text: str) -> str:
    """Hide the program's own secrets, and whatever is shaped or labelled like a token. Nobody gets these back."""
    if _secrets:
        text = pattern_of(frozenset(_secrets)).sub(HIDDEN, text)
    text = _URL_PASSWORD.sub(rf"\1{HIDDEN}", text)
    return _KNOWN_SHAPES.sub(HIDDEN, _LABELLED.sub(rf"\1{HIDDEN}", text))


def redact(text: str, stand_in: Callable[[str], str] = lambda _: HIDDEN, asked: str = "") -> str:
    """For text that leaves, to a server, the journal or a log: `mask` it, and hide the household's secrets too."""
    text, parts, at = mask(text), [], 0
    for secret in secrets_in(text, asked):
        parts += [text[at : secret.start], stand_in(text[secret.start : secret.end])]
        at = secret.end
    return "".join([*parts, text[at:]])


@cache  # once is enough
def mask_own_logs() -> None:
    """Masks this package's records as they are made, so that it holds for whatever handlers a program has."""
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if str(record.name).partition(".")[0] == "voiceagent":
            record.msg, record.args = redact(record.getMessage()), None
            if record.exc_info:
                record.exc_text = redact(logging.Formatter().formatException(record.exc_info))
        return record

    logging.setLogRecordFactory(make_masked_record)


@lru_cache(maxsize=4)
def pattern_of(secrets: frozenset[str]) -> re.Pattern[str]:
    def alone(secret: str) -> str:
        # A PIN of 2026 is not in 2026-01-05, nor a password of "garden" in light.garden.
        return rf"(?:(?<=\\n)|(?<!\w)(?<!\w[.-])){re.escape(secret)}(?![.-]?\w)"

    longest_first = sorted(secrets, key=len, reverse=True)
    return re.compile("|".join(re.escape(s) if len(s) >= MIN_UNIQUE_LENGTH else alone(s) for s in longest_first), re.A)
