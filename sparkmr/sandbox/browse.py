"""`sparkmr browse`: a read-only web page of a sandbox's HDFS, in place of the NameNode's."""

import errno
import os
import re
import socketserver
import stat
import time
from contextlib import suppress
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sparkmr.errors import UsageError

NAMENODE_PORT = 9870

# Any other Host means that a web site has pointed its own name at this machine, to read the files.
_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_NAMENODE_PAGES = (["explorer.html"], ["dfshealth.html"])
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>
  body {{ font-family: sans-serif; margin: 2em }}
  h1 {{ font-size: 1.4em }}
  th, td {{ padding: 0.3em 2em 0.3em 0; text-align: left }}
  .size {{ text-align: right }}
</style>
{body}
"""


class Browser(socketserver.ThreadingTCPServer):
    """Serves a folder on loopback. HTTPServer is not used, since it looks up the host's name."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, root: Path, port: int) -> None:
        """Listen on the port. With 0, the system chooses a free one."""
        self.root = root
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            problem = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
            raise UsageError(
                f"port {port} {problem}",
                hint="stop the program that has it, such as another `sparkmr browse`,\n"
                "or let sparkmr choose a free port: sparkmr browse -port 0",
            ) from error
        self.url = f"http://localhost:{self.server_address[1]}"


class _Handler(BaseHTTPRequestHandler):
    server: Browser

    def handle(self) -> None:
        with suppress(ConnectionError):  # The user has left the page before the end of a file.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal quiet."""

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not _LOCAL_HOST.fullmatch(hosts[0]):
            self._send_error(HTTPStatus.FORBIDDEN, "This page answers only to the name localhost.")
            return

        path = os.fsdecode(unquote_to_bytes(self.path.partition("?")[0].encode("latin-1")))
        names = [name for name in path.split("/") if name not in ("", ".")]
        if names in _NAMENODE_PAGES and not self.server.root.joinpath(*names).exists():
            names = []
        try:
            descriptor = _open_inside(self.server.root, names)
        except PermissionError:
            self._send_error(HTTPStatus.FORBIDDEN, f"You have no permission to read {path}")
        except OSError:
            self._send_error(HTTPStatus.NOT_FOUND, f"HDFS has no file or folder {path}")
        else:
            try:
                self._send_entry(descriptor, names)
            finally:
                os.close(descriptor)

    do_HEAD = do_GET

    def _send_entry(self, descriptor: int, names: list[str]) -> None:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            self._send_page(HTTPStatus.OK, "HDFS /" + "/".join(names), _listing(descriptor, names))
            return
        self._send_headers(HTTPStatus.OK, "text/plain", status.st_size)
        if self.command == "GET" and status.st_size:
            with open(descriptor, "rb", closefd=False) as file:
                self.connection.sendfile(file, count=status.st_size)

    def _send_error(self, status: HTTPStatus, message: str) -> None:
        body = f'<p>{escape(message)}</p>\n<p><a href="/">Go to the top of HDFS</a></p>'
        self._send_page(status, status.phrase, body)

    def _send_page(self, status: HTTPStatus, title: str, body: str) -> None:
        page = _PAGE.format(title=escape(title), body=body).encode(errors="replace")
        self._send_headers(status, "text/html", len(page))
        if self.command == "GET":
            self.wfile.write(page)

    def _send_headers(self, status: HTTPStatus, content_type: str, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(length))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()


def _open_inside(root: Path, names: list[str]) -> int:
    """Open the file or folder at these names under `root`, and return its descriptor.

    Each name is opened inside the folder before it, and no link is followed, so no path leads out.
    """
    descriptor = os.open(root, os.O_RDONLY)
    for name in names:
        folder = descriptor
        try:
            if name == ".." or "\0" in name or not _is_shown(name, folder):
                raise FileNotFoundError(name)
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
        finally:
            os.close(folder)
    return descriptor


def _is_shown(name: str, folder: int) -> bool:
    """Tell whether a folder's entry is in HDFS: a plain file or folder, and not a Mac Finder's."""
    mode = os.lstat(name, dir_fd=folder).st_mode
    return (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) and name != ".DS_Store"


def _listing(folder: int, names: list[str]) -> str:
    """Return a folder's HTML: its path, with a link for each part, and a table of its entries."""
    trail = [_link("HDFS", [])]
    trail += [_link(name, names[: depth + 1]) for depth, name in enumerate(names)]
    heading = f"<h1>{' / '.join(trail)}</h1>\n"

    rows = []
    for name in sorted(os.listdir(folder)):
        with suppress(OSError):  # A running job may have deleted it.
            if _is_shown(name, folder):
                rows.append(_row([*names, name], os.lstat(name, dir_fd=folder)))
    if not rows:
        return heading + "<p>This folder is empty.</p>"
    columns = '<tr><th>Name<th class="size">Bytes<th>Modified\n'
    return f"{heading}<table>\n{columns}{''.join(rows)}</table>"


def _row(names: list[str], status: os.stat_result) -> str:
    is_folder = stat.S_ISDIR(status.st_mode)
    link = _link(names[-1] + "/" if is_folder else names[-1], names)
    size = "" if is_folder else f"{status.st_size:,}"
    modified = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(status.st_mtime))
    return f'<tr><td>{link}<td class="size">{size}<td>{modified}\n'


def _link(text: str, names: list[str]) -> str:
    return f'<a href="/{quote(os.fsencode("/".join(names)))}">{escape(text)}</a>'
