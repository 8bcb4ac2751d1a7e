"""Straightens a picture of a page that lay askew, or was photographed from an angle."""

import math
from statistics import median
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from voiceagent.abilities.documents.reading.ocr.engine import Pixels, find_lines

GLANCE = 400_000  # pixels in which lines are looked for
MAX_POINTS = 15_000
FEWEST_LINES = 6  # to tell a perspective by
MOST_TAPER = 0.45  # from one side of the picture to the other
STEM = 15  # pixels
SHARPER = 1.15  # times what it was, for a correction to be believed

Matrix = NDArray[Any]
_SWAP = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])


def dark(pixels: Pixels) -> Pixels:
    """Darker than what is round it, so that a shadow is no ink."""
    return cv2.adaptiveThreshold(pixels, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 15)


def upright(pixels: Pixels) -> Pixels | None:
    """With its lines level, though perhaps upside down. None if it has none."""
    lines, slopes = find_lines(pixels, GLANCE), []
    for corners in lines:
        short, long = sorted((corners[1] - corners[0], corners[3] - corners[0]), key=lambda side: math.hypot(*side))
        if math.hypot(*long) > 1.5 * math.hypot(*short):
            slopes += [(math.degrees(math.atan2(long[1], long[0])) + 45) % 180 - 45] * int(math.hypot(*long) / 10 + 1)
    if not slopes:
        return None
    text = np.zeros_like(pixels)
    cv2.fillConvexPoly(text, cv2.convexHull(np.concatenate(lines).astype(np.int32)), 255)
    inked = dark(pixels)
    if not len(ink := _sampled(inked & text)):
        return None
    centre, reach = ink.mean(0), max(pixels.shape)
    matrix = np.vstack([cv2.getRotationMatrix2D(tuple(centre), median(slopes), 1), [0, 0, 1]])
    matrix[:2, 2] -= centre
    # The outlines are good to a degree or so, which across a table is a whole row.
    matrix = _levelled(_moved(ink, matrix), 0) @ matrix
    if len(lines) >= FEWEST_LINES:
        matrix = _levelled(_moved(ink, matrix), MOST_TAPER / reach) @ matrix
        # Columns show in upright strokes: the stems of letters, rules, and the edges of the paper.
        stem = np.ones((1, STEM) if median(slopes) > 45 else (STEM, 1), np.uint8)
        near = cv2.dilate(text, np.ones((reach // 5, reach // 5), np.uint8))
        if len(stems := _sampled(np.minimum(cv2.morphologyEx(inked, cv2.MORPH_OPEN, stem), near))):
            matrix = _SWAP @ _levelled(_moved(stems, _SWAP @ matrix), MOST_TAPER / reach, 0.1) @ _SWAP @ matrix
    tall, wide = pixels.shape
    frame = _moved(np.array([[0, 0], [wide, 0], [wide, tall], [0, tall]], float), matrix).clip(-reach, reach)
    matrix = np.array([[1, 0, -frame[:, 0].min()], [0, 1, -frame[:, 1].min()], [0, 0, 1]]) @ matrix
    wide, tall = np.ptp(frame, axis=0).astype(int) + 1
    paper = (float(np.median(pixels[text > 0])),)
    return cv2.warpPerspective(pixels, matrix, (wide, tall), flags=cv2.INTER_CUBIC, borderValue=paper)


def _sampled(mask: Pixels) -> Matrix:
    points = np.argwhere(mask)[:, ::-1]
    return np.random.default_rng(0).choice(points, min(len(points), MAX_POINTS), replace=False).astype(float)


def _moved(points: Matrix, matrix: Matrix) -> Matrix:
    return cv2.perspectiveTransform(points[None], matrix).reshape(-1, 2)


def _levelled(ink: Matrix, most_taper: float, most_shear: float = 0.03) -> Matrix:
    """The shear and taper with which the ink falls most sharply into rows."""
    x, y = ink.T

    def sharpness(shear: float, taper: float) -> float:
        rows = (y + shear * x) / (1 + taper * x) / 2
        return float(np.square(np.diff(np.bincount((rows - rows.min()).astype(int)), prepend=0, append=0)).sum())

    tapers = np.linspace(-most_taper, most_taper, 41 if most_taper else 1)
    tries = [(shear, taper) for shear in np.linspace(-most_shear, most_shear, 41) for taper in tapers]
    shear, taper = max(tries, key=lambda one: sharpness(*one))
    if sharpness(shear, taper) < SHARPER * sharpness(0, 0):
        return np.eye(3)
    return np.array([[1, 0, 0], [shear, 1, 0], [taper, 0, 1]])
