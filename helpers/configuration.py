"""Every environment variable that eigenlab reads or sets. Each is read when it is needed."""

import os
from pathlib import Path


def get_env_flag(name: str) -> bool:
    """Whether the variable `name` has a value other than "", 0, false, no or off."""
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")


def get_env_path(name: str) -> Path | None:
    """The path in the variable `name`, or None if it is unset or empty."""
    value = os.environ.get(name)
    return Path(value).expanduser() if value else None


def is_offline() -> bool:
    """Whether downloads are disabled."""
    return get_env_flag("EIGENLAB_OFFLINE")


def allows_stand_ins() -> bool:
    """Whether synthetic data may replace a data set that is unavailable."""
    return not get_env_flag("EIGENLAB_NO_STAND_INS")


def get_data_directory() -> Path | None:
    """The directory that holds data files under their upstream names."""
    return get_env_path("EIGENLAB_DATA")


def set_data_directory(directory: Path) -> None:
    """Set the data directory for this process and its child processes."""
    os.environ["EIGENLAB_DATA"] = str(directory)


def get_cache_directory() -> Path | None:
    """The download cache, or None for the platform's default."""
    return get_env_path("EIGENLAB_CACHE")


def get_mirror_url() -> str | None:
    """The base URL that replaces the upstream download URLs."""
    return os.environ.get("EIGENLAB_MIRROR") or None


def get_max_gigabytes() -> float:
    """The size limit of one array."""
    return float(os.environ.get("EIGENLAB_MAX_GB", "4"))


def build_kernel_environment() -> dict[str, str]:
    """The variables of a report's kernel, which starts in another directory and plots inline."""
    environment = os.environ | {
        "TQDM_DISABLE": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    data_directory = get_data_directory()
    if data_directory:
        environment["EIGENLAB_DATA"] = str(data_directory.resolve())
    return environment
