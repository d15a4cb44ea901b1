"""Heuristics for the axis along which an array holds its samples."""

from helpers.datasets.options import ReadOptions

MAX_POINT_DIMENSION = 3
MAX_NARROW_COLUMN_COUNT = 9


def could_be_transposed_points(shape: tuple[int, ...]) -> bool:
    """Whether a few long rows could be the coordinates of points, one point per column."""
    return shape[0] <= MAX_POINT_DIMENSION and shape[1] > MAX_NARROW_COLUMN_COUNT


def infer_sample_axis(
    shape: tuple[int, ...],
    options: ReadOptions,
    *,
    label_count: int | None,
    is_matlab: bool,
    is_named_as_rows: bool,
) -> int | None:
    """The sample axis, 0 or -1, of a matrix or an image stack; None if it is ambiguous."""
    is_stack = len(shape) == 3
    default_axis = -1 if is_matlab and is_stack else 0

    def collect_evidence(axis: int) -> list[bool]:
        """The conditions that favor `axis`, strongest first."""
        sample_count = shape[axis]
        sample_shape = shape[1:] if axis == 0 else shape[:-1]
        is_default = axis == default_axis
        return [
            sample_count == label_count,
            sample_shape in (options.image_shape, (options.pixel_count,)),
            is_stack and sample_shape[0] == sample_shape[1],
            is_named_as_rows and axis == 0,
            is_matlab and not is_stack and sample_shape[0] <= MAX_POINT_DIMENSION < sample_count,
            is_default and sample_count > max(sample_shape),
            is_default and not is_matlab and not could_be_transposed_points(shape),
        ]

    for favors_first, favors_last in zip(collect_evidence(0), collect_evidence(-1), strict=True):
        if favors_first != favors_last:
            return 0 if favors_first else -1
    return None
