"""Locating a data set's file: in the data directory, the package or the cache, or by download."""

import os
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from helpers import configuration
from helpers.datasets.catalog import CATALOG, CatalogEntry
from helpers.progress import progress
from helpers.validation import check_choice

CONNECT_TIMEOUT_SECONDS = 4
READ_TIMEOUT_SECONDS = 20
DOWNLOAD_CHUNK_SIZE = 2**16


class DataUnavailableError(OSError):
    """A data set has no local file and cannot be downloaded."""


class LocalFile(NamedTuple):
    location: str  # "data directory", "bundled" or "cache"
    path: Path


def origin(key: str) -> str:
    """Describe where the data set would be loaded from now. Nothing is downloaded."""
    local_file = find_local_file(key)
    if local_file:
        return f"{local_file.location}: {local_file.path}"
    entry = CATALOG[key]
    if not entry.url:
        return "generated from a seed"
    if not configuration.is_offline():
        return f"download: {_get_download_url(entry)}"
    if configuration.allows_stand_ins():
        return "stand-in (offline)"
    return "missing (offline, and stand-ins are disabled)"


def fetch(key: str) -> Path | None:
    """The data set's file, downloaded into the cache if necessary; None for generated data."""
    local_file = find_local_file(key)
    if local_file:
        return local_file.path
    entry = CATALOG[key]
    if not entry.url:
        return None
    if configuration.is_offline():
        raise _make_unavailable_error(entry, "EIGENLAB_OFFLINE forbids a download")
    return _download_to_cache(entry)


def find_local_file(key: str) -> LocalFile | None:
    """The data set's file in the data directory, else in the package, else in the cache."""
    check_choice(key, "The data set", CATALOG)
    entry = CATALOG[key]
    path = _find_in_data_directory(entry)
    if path:
        return LocalFile("data directory", path)
    if entry.bundled_directory:
        return LocalFile("bundled", entry.bundled_directory)
    if entry.url and _is_cached(entry):
        return LocalFile("cache", _get_cache_path(entry))
    return None


def _find_in_data_directory(entry: CatalogEntry) -> Path | None:
    directory = configuration.get_data_directory()
    if directory is None:
        return None
    if not directory.is_dir():
        raise FileNotFoundError(f"EIGENLAB_DATA is not a directory: {directory}")
    paths_by_name = {path.name.lower(): path for path in directory.iterdir()}
    for name in entry.file_names:
        if name.lower() in paths_by_name:
            return paths_by_name[name.lower()]
    return None


def _is_cached(entry: CatalogEntry) -> bool:
    import pooch

    path = _get_cache_path(entry)
    return os.access(path, os.R_OK) and pooch.file_hash(path) == entry.sha256


def _get_cache_path(entry: CatalogEntry) -> Path:
    import pooch

    directory = configuration.get_cache_directory() or pooch.os_cache("eigenlab")
    return directory / entry.download_name


def _get_download_url(entry: CatalogEntry) -> str:
    mirror_url = configuration.get_mirror_url()
    if mirror_url:
        return f"{mirror_url.rstrip('/')}/{quote(entry.download_name)}"
    return entry.url


def _download_to_cache(entry: CatalogEntry) -> Path:
    """pooch verifies a temporary file and then renames it, so no reader sees a partial file."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    path = _get_cache_path(entry)
    url = _get_download_url(entry)
    timeout = (CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS)
    caller_error = sys.exception()
    try:
        with progress(None, entry.download_name, total=1, unit="B", unit_scale=True) as bar:
            downloader = pooch.HTTPDownloader(bar, chunk_size=DOWNLOAD_CHUNK_SIZE, timeout=timeout)
            pooch.retrieve(url, entry.sha256, path.name, path.parent, downloader=downloader)
        return path
    except requests.RequestException as error:
        cause = f"the download failed ({_find_root_cause(error, stop_at=caller_error)})"
    except ValueError:
        cause = "the download had the wrong SHA-256 checksum and was discarded"
    except OSError as error:
        cause = f"the cache cannot be written ({error}); set EIGENLAB_CACHE to another directory"
    raise _make_unavailable_error(entry, cause)


def _find_root_cause(error: BaseException, stop_at: BaseException | None) -> BaseException:
    """The innermost exception, such as "Connection refused", that was raised after `stop_at`."""
    while error.__context__ and error.__context__ is not stop_at:
        error = error.__context__
    return error


def _make_unavailable_error(entry: CatalogEntry, cause: str) -> DataUnavailableError:
    if os.path.exists(_get_cache_path(entry)):
        cause += ", and the cached file is corrupt"
    return DataUnavailableError(
        f"{entry.name} could not be fetched: {cause}. To use the real data, save "
        f'{_get_download_url(entry)} as "{entry.download_name}" in a directory, and pass that '
        "directory in EIGENLAB_DATA or --data."
    )
