"""The locations of the files that are distributed with the package."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has the files inside the package; a checkout and an extracted report have them beside it.
_WHEEL_DIRECTORY = PACKAGE_DIRECTORY / "bundled"
ROOT_DIRECTORY = _WHEEL_DIRECTORY if _WHEEL_DIRECTORY.is_dir() else PACKAGE_DIRECTORY.parent
BUNDLED_DATA_DIRECTORY = ROOT_DIRECTORY / "data"
NOTEBOOKS_DIRECTORY = ROOT_DIRECTORY / "notebooks"
ENVIRONMENT_FILE = ROOT_DIRECTORY / "environment.yml"
