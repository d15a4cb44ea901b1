"""Downloads and the cache, against a server on the loopback interface."""

import hashlib
import io
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from helpers import datasets

pytestmark = pytest.mark.integration

TIMEOUT_SECONDS = 120
FIRST_CHUNK_SIZE = 1000


def encode_mat(variables):
    buffer = io.BytesIO()
    savemat(buffer, variables)
    return buffer.getvalue()


IMAGES = np.random.RandomState(0).randint(0, 256, (10, 10, 3000)).astype(np.uint8)
FILE_CONTENT = encode_mat({"images": IMAGES})
SHA256 = hashlib.sha256(FILE_CONTENT).hexdigest()


class MirrorHandler(BaseHTTPRequestHandler):
    """Sends FILE_CONTENT in two chunks, with the server's fault."""

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        fault = self.server.fault
        self.send_response(404 if fault == "not found" else 200)
        self.send_header("Content-Length", str(len(FILE_CONTENT)))
        self.end_headers()
        first_chunk = FILE_CONTENT[:FIRST_CHUNK_SIZE]
        self.wfile.write(bytes(FIRST_CHUNK_SIZE) if fault == "corrupt" else first_chunk)
        self.server.after_first_chunk()
        if fault in (None, "corrupt"):
            self.wfile.write(FILE_CONTENT[FIRST_CHUNK_SIZE:])

    def log_message(self, *_):
        pass


@pytest.fixture
def cache_directory(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def server(monkeypatch, cache_directory):
    """A mirror that serves FILE_CONTENT as the letters. Downloads are enabled, from it alone."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler) as mirror:
        mirror.requested_paths = []
        mirror.fault = None
        mirror.after_first_chunk = lambda: None
        threading.Thread(target=mirror.serve_forever, kwargs={"poll_interval": 0.01}).start()
        monkeypatch.setenv("EIGENLAB_MIRROR", f"http://127.0.0.1:{mirror.server_port}/")
        monkeypatch.setenv("EIGENLAB_CACHE", str(cache_directory))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("EIGENLAB_OFFLINE", "EIGENLAB_DATA", "EIGENLAB_NO_STAND_INS"):
            monkeypatch.delenv(name, raising=False)
        entry = replace(datasets.CATALOG["letters"], sha256=SHA256)
        monkeypatch.setitem(datasets.CATALOG, "letters", entry)
        yield mirror
        mirror.shutdown()


def assert_failure_reported(stderr, cause):
    assert cause in stderr
    assert "http://127.0.0.1" in stderr
    assert "EIGENLAB_DATA" in stderr


def test_loader_empty_cache_downloads_once_without_output(
    server, cache_directory, capfd, monkeypatch
):
    assert datasets.origin("letters").startswith("download: http://127.0.0.1")
    assert not server.requested_paths
    np.testing.assert_array_equal(datasets.load_letters().images, IMAGES.transpose(2, 0, 1))
    assert datasets.fetch("letters") == cache_directory / "image_data.mat"
    assert server.requested_paths == ["/image_data.mat"]
    monkeypatch.setenv("EIGENLAB_OFFLINE", "1")
    assert datasets.origin("letters").startswith("cache")
    assert not datasets.load_letters().is_stand_in
    assert capfd.readouterr() == ("", "")


def test_fetch_offline_or_local_data_sends_no_request(server, monkeypatch):
    assert datasets.fetch("points") is None
    assert datasets.fetch("mnist").is_dir()
    monkeypatch.setenv("EIGENLAB_OFFLINE", "1")
    assert datasets.load_letters().is_stand_in
    assert not server.requested_paths


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("not found", "404"), ("truncated", "IncompleteRead"), ("corrupt", "SHA-256")],
)
def test_fetch_failed_download_reports_cause_and_caches_nothing(
    server, cache_directory, capsys, fault, cause
):
    server.fault = fault
    with pytest.raises(OSError, match=cause):
        datasets.fetch("letters")
    assert datasets.load_letters().is_stand_in
    assert_failure_reported(capsys.readouterr().err, cause)
    assert not list(cache_directory.iterdir())


def test_fetch_stalled_server_times_out_and_caches_nothing(server, cache_directory, capsys):
    test_finished = threading.Event()
    server.fault = "truncated"
    server.after_first_chunk = lambda: test_finished.wait(TIMEOUT_SECONDS)
    # Each call waits for the whole read timeout, so the two run concurrently.
    with ThreadPoolExecutor() as pool:
        load_future = pool.submit(datasets.load_letters)
        with pytest.raises(OSError, match="timed out"):
            datasets.fetch("letters")
        assert load_future.result(TIMEOUT_SECONDS).is_stand_in
    test_finished.set()
    assert_failure_reported(capsys.readouterr().err, "timed out")
    assert not list(cache_directory.iterdir())


def test_loader_connection_refused_returns_stand_in(server, monkeypatch, capsys):
    with socket.socket() as bound_socket:  # bound, but not listening
        bound_socket.bind(("127.0.0.1", 0))
        _, port = bound_socket.getsockname()
        monkeypatch.setenv("EIGENLAB_MIRROR", f"http://127.0.0.1:{port}")
        assert datasets.load_walking().is_stand_in
    assert_failure_reported(capsys.readouterr().err, "refused")


def test_fetch_corrupt_cached_file_replaces_or_reports_it(server, cache_directory, monkeypatch):
    datasets.fetch("letters").write_bytes(FILE_CONTENT[:500])
    assert datasets.fetch("letters").read_bytes() == FILE_CONTENT
    (cache_directory / "image_data.mat").write_bytes(FILE_CONTENT[:500])
    monkeypatch.setenv("EIGENLAB_OFFLINE", "1")
    with pytest.raises(OSError, match="cached file is corrupt"):
        datasets.fetch("letters")


def test_fetch_cache_path_is_a_file_raises_os_error(server, cache_directory):
    cache_directory.write_text("not a directory")
    with pytest.raises(OSError, match="cannot be written.*EIGENLAB_CACHE"):
        datasets.fetch("letters")


def test_fetch_read_only_cache_returns_only_cached_files(server, cache_directory):
    datasets.fetch("letters")
    cache_directory.chmod(0o555)
    try:
        if os.access(cache_directory, os.W_OK):
            pytest.skip("this user can write to a read-only directory")
        assert not datasets.load_letters().is_stand_in
        with pytest.raises(OSError, match="cannot be written.*EIGENLAB_CACHE"):
            datasets.fetch("usps")
    finally:
        cache_directory.chmod(0o755)


def test_loader_two_concurrent_processes_both_get_complete_file(server, cache_directory):
    # The barrier makes both processes hold a partial file at the same time.
    server.after_first_chunk = threading.Barrier(2, timeout=TIMEOUT_SECONDS).wait
    script = f"""if True:
        from dataclasses import replace
        from helpers.datasets import CATALOG, load_letters
        CATALOG["letters"] = replace(CATALOG["letters"], sha256="{SHA256}")
        print(load_letters().X.sum())"""

    def run_script(_):
        return int(subprocess.check_output([sys.executable, "-c", script], timeout=TIMEOUT_SECONDS))

    with ThreadPoolExecutor() as pool:
        pixel_sums = list(pool.map(run_script, range(2)))
    assert pixel_sums == [IMAGES.sum()] * 2
    assert [path.read_bytes() for path in cache_directory.iterdir()] == [FILE_CONTENT]
