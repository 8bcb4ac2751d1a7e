"""The folder of ready models. A model appears there whole, in one rename, and is checked before it is used."""

import errno
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from voiceagent.models.catalogue import Model, ModelUnavailable, describe
from voiceagent.models.checksums import is_undamaged, record_checksums

LOCK_WAIT_S = 3600

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    chosen = os.environ.get("VOICEAGENT_MODELS")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("voiceagent") / "models"


def is_cached(name: str) -> bool:
    try:
        return _is_ready(describe(name))
    except (ModelUnavailable, OSError):
        return False


def is_present(name: str) -> bool:
    """Whole or not. Unlike `is_cached`, this does not read the model."""
    return _is_present(describe(name))


def fetch(name: str) -> Path:
    """The file or folder to load. Blocks while a model that is missing or damaged is downloaded and converted."""
    model = describe(name)
    try:
        if not _is_ready(model):
            with _workshop(model) as workshop:
                if not _is_ready(model):  # another process may have got there first
                    _install(model, workshop)
    except ModelUnavailable as error:
        if _is_present(model):
            raise ModelUnavailable(f"The cached {name} is damaged. {error}") from None
        raise
    except OSError as error:
        fix = "Free some space" if error.errno == errno.ENOSPC else "Check that folder"
        raise ModelUnavailable(
            f"Cannot store {name} in {cache_folder()}: {error.strerror or error}. "
            f"{fix}, or set VOICEAGENT_MODELS to another one."
        ) from None
    return _folder(model) / model.load


def _folder(model: Model) -> Path:
    return cache_folder() / model.name.replace("/", "--")


def _is_present(model: Model) -> bool:
    return (_folder(model) / (model.load or "model.bin")).is_file()


def _is_ready(model: Model) -> bool:
    return _is_present(model) and is_undamaged(_folder(model))


@contextmanager
def _workshop(model: Model) -> Iterator[Path]:
    """A folder for unfinished work on this model, which one process has at a time."""
    from filelock import FileLock, Timeout

    workshop = cache_folder() / ".unfinished" / _folder(model).name
    workshop.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{workshop}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.warning("Waiting for another voiceagent, which is fetching %s.", model.name)
        try:
            lock.acquire(timeout=LOCK_WAIT_S)
        except Timeout:
            raise ModelUnavailable(f"Another voiceagent is still fetching {model.name}. Stop it or wait.") from None
    try:
        yield workshop
    finally:
        lock.release()


def _install(model: Model, workshop: Path) -> None:
    from voiceagent.models.download import download

    ready = workshop / "download"
    download(model, ready)
    if model.convert:
        originals, ready = ready, workshop / "converted"
        shutil.rmtree(ready, ignore_errors=True)
        ready.mkdir()
        try:
            _convert(model, originals, ready)
        except (ValueError, KeyError) as error:
            shutil.rmtree(workshop)
            raise ModelUnavailable(f"The download of {model.name} is damaged ({error}). Try again.") from None
    shutil.rmtree(_folder(model), ignore_errors=True)  # a damaged copy
    put_in_place(ready, _folder(model))
    shutil.rmtree(workshop, ignore_errors=True)


def put_in_place(finished: Path, target: Path) -> None:
    record_checksums(finished)
    for path in finished.iterdir():  # or a power cut could leave empty files under the final name
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    finished.rename(target)


def _convert(model: Model, originals: Path, target: Path) -> None:
    log.info("Converting %s. This happens once.", model.name)
    if model.convert == "whisper":
        from voiceagent.models.convert_whisper import convert_whisper

        convert_whisper(originals, target)
    elif model.convert == "bert":
        from voiceagent.models.convert_bert import convert_bert

        convert_bert(originals, target / model.load)
    else:
        from voiceagent.models.convert_smollm import convert_smollm

        convert_smollm(originals, target / model.load, model.quantise)
