"""RapidOCR's two models: one finds lines of text, and the other reads them."""

import re
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np
import rapidocr
from numpy.typing import NDArray

from voiceagent.abilities.documents.reading.pdf.lines import CHINESE

Pixels = NDArray[Any]  # grey, a byte each

GAP = "[…]"  # holds the place of what is not sure, or a table's row would take the name of the row above
SURE_LINE = 0.85  # on average
SURE_WORD = 0.7  # on average
SURE_DIGIT = 0.95  # each
_WORD = re.compile(r"[!-~°-ɏ]+|\S")  # Chinese has no spaces


class Line(NamedTuple):
    text: str
    confidence: float


@cache
def _engine() -> Any:
    cv2.setNumThreads(1)
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            # Given no path, it would download a model that is missing or damaged.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": 32,
            "Rec.rec_batch_num": 1,
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.return_word_box": True,  # and with it each letter's confidence
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def find_lines(pixels: Pixels, area: int) -> list[NDArray[np.float32]]:
    """The corners of each, clockwise from the top left. It looks at a copy of at most `area` pixels."""
    scale = min(1.0, (area / pixels.size) ** 0.5)
    if min(pixels.shape) * scale < 16:
        return []
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    boxes = _engine()(cv2.cvtColor(small, cv2.COLOR_GRAY2BGR), use_rec=False).boxes
    return [] if boxes is None else [np.asarray(box / scale, np.float32) for box in boxes]


def read_line(pixels: Pixels) -> Line:
    text, confidences = _recognised(pixels)
    if not text.strip() or (confidence := fmean(confidences)) < SURE_LINE:
        return Line(GAP, 0)
    if GAP in without_doubts(text, confidences):
        # Confidence also dips by chance. A word that reads the same stretched, and shrunk, is believed.
        edge = len(pixels) // 5
        shrunk = cv2.copyMakeBorder(pixels, edge, edge, edge, edge, cv2.BORDER_REPLICATE)
        others = [_WORD.findall(_recognised(one)[0]) for one in (cv2.resize(pixels, None, fx=1.3, fy=1), shrunk)]
        words = _WORD.findall(text)
        for word in _WORD.finditer(text):
            if all(other.count(word[0]) == words.count(word[0]) for other in others):
                confidences[word.start() : word.end()] = [1.0] * len(word[0])
    return Line(without_doubts(text, confidences).strip() or GAP, confidence)


def _recognised(pixels: Pixels) -> tuple[str, list[float]]:
    found = _engine().recognize_txt([cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)])
    return found.txts[0], found.word_results[0].confs


def without_doubts(text: str, confidences: list[float]) -> str:
    """Given a confidence for each character."""

    def checked(word: re.Match[str]) -> str:
        own = confidences[word.start() : word.end()]
        is_a_number = any(map(str.isnumeric, word[0]))
        # A stop after a number is no part of it.
        if is_a_number and min(own[: len(word[0].rstrip(".,;:"))]) < SURE_DIGIT:
            return GAP
        if fmean(own) >= SURE_WORD or not any(map(str.isalpha, word[0])):
            return word[0]
        is_an_icon = CHINESE.findall(text) == [word[0]]  # among English words
        return "" if is_an_icon else GAP

    return _WORD.sub(checked, text)
