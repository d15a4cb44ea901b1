"""The exercise on image features."""

from collections.abc import Callable

import numpy as np

from helpers.exercises import stubs
from helpers.exercises.exercise import Case, Exercise, Mistake, keep_unchanged
from helpers.exercises.parsing import parse_array
from helpers.features import half_differences
from helpers.validation import Array


def simulate_half_differences(
    images: Array,
    convert: Callable = keep_unchanged,
    split: Callable = lambda side, height, width: (side // 2, side // 2),
    total: Callable = np.sum,
    horizontal_sign: int = 1,
    vertical_sign: int = 1,
    stack: Callable = np.column_stack,
) -> Array:
    def subtract_halves(pixels: Array) -> Array:
        first_end, second_start = split(pixels.shape[1], *images.shape[1:])
        first_half = total(pixels[:, :first_end], axis=(1, 2))
        return first_half - total(pixels[:, second_start:], axis=(1, 2))

    horizontal = horizontal_sign * subtract_halves(convert(images).transpose(0, 2, 1))
    vertical = vertical_sign * subtract_halves(convert(images))
    return stack([horizontal, vertical])


ODD_SIDE = "Split at side // 2, so that the middle pixels belong to the right or the lower half."
SPLIT_SIDES = "Split the columns at width // 2, and the rows at height // 2."

HALF_DIFFERENCES = Exercise(
    stub=stubs.HALF_DIFFERENCES,
    reference=half_differences,
    simulate=simulate_half_differences,
    parse=lambda result, images: {"features": parse_array(result, "the result", (len(images), 2))},
    cases=[
        Case(np.array([[[1.0, 2], [4, 8]]])),
        Case(np.array([[[9.0, 1, 0, 2], [3, 5, 1, 0]]])),
        Case(np.array([[[1.0, 0, 2], [7, 3, 0], [4, 9, 5]]])),
        Case(np.array([[[0.5, 0], [1, 0.25]], [[0, 0.75], [0, 0]], [[1, 1], [0.5, 0]]])),
        Case(np.arange(70.0).reshape(2, 7, 5) ** 2 % 11),
        Case(
            np.array([[[10, 200], [100, 250]]], dtype=np.uint8),
            mistake=Mistake(
                "its arithmetic overflows on uint8 pixels",
                "It is right for float pixels. Unsigned integers wrap around instead of becoming "
                "negative, and uint8 ends at 255. Convert the images to float first.",
            ),
        ),
    ],
    mistakes=[
        Mistake(
            "the two features are swapped",
            "In images (n, height, width), axis 2 runs from left to right and axis 1 downward. "
            "Column 0 is left minus right.",
            stack=lambda features: np.column_stack(features[::-1]),
        ),
        Mistake(
            "the result is transposed",
            "Each image is a row, and each feature a column: see np.column_stack.",
            stack=np.array,
        ),
        Mistake(
            "it takes absolute values",
            "The sign says which half is brighter, so keep it.",
            stack=lambda features: np.abs(np.column_stack(features)),
        ),
        Mistake("it computes right minus left", "Column 0 is left - right.", horizontal_sign=-1),
        Mistake(
            "it computes lower minus upper",
            "Column 1 is upper - lower, and row 0 is the top of an image.",
            vertical_sign=-1,
        ),
        Mistake("it averages the pixels", "Use each half's sum, not its mean.", total=np.mean),
        Mistake(
            "it gives the middle pixels to the left or the upper half",
            ODD_SIDE,
            split=lambda side, height, width: ((side + 1) // 2, (side + 1) // 2),
        ),
        Mistake(
            "it leaves out the middle pixels of an odd side",
            ODD_SIDE,
            split=lambda side, height, width: (side // 2, (side + 1) // 2),
        ),
        Mistake(
            "the second half starts one pixel late",
            "A slice excludes its end, so [:middle] and [middle:] together cover a side.",
            split=lambda side, height, width: (side // 2, side // 2 + 1),
        ),
        Mistake(
            "it splits both sides at half the height",
            SPLIT_SIDES,
            split=lambda side, height, width: (height // 2, height // 2),
        ),
        Mistake(
            "it splits both sides at half the width",
            SPLIT_SIDES,
            split=lambda side, height, width: (width // 2, width // 2),
        ),
        Mistake(
            "it confuses the height with the width",
            f"images.shape is (n, height, width). {SPLIT_SIDES}",
            split=lambda side, height, width: ((height + width - side) // 2,) * 2,
        ),
        Mistake(
            "it truncates the pixels to integers",
            "Pixels may be fractions from 0 to 1. Convert them to float, not to int.",
            convert=np.trunc,
        ),
    ],
)
