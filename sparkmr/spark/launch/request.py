"""What passes between submit.py and the driver that spark-submit starts for it.

The whole request travels in the one file that spark-submit is given, a zip that Python can run.
So no argument meets YARN's shell, and the user's --files and --py-files stay the user's.
"""

import json
import os
import pickle
import tarfile
import uuid
import zipfile
from dataclasses import dataclass, field, replace
from typing import Any

from sparkmr.plan.job_plan import Plan
from sparkmr.shipping import packages, tars
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.modules import add_sparkmr

_PICKLE_PROTOCOL = 5  # The driver's Python may be older than ours.
_MAIN = """\
import sys
if sys.version_info < (3, 11):
    sys.exit("sparkmr needs Python 3.11 or later, and %s is older" % sys.executable)
from sparkmr.driver import main
main(sys.path[0])
"""


@dataclass(frozen=True, kw_only=True)
class Request:
    plan: Plan
    job_reference: str | None
    """What `sparkmr run` named. The plan then has no code, and the driver loads the job itself."""
    bundle: Bundle
    stdout_file: str
    """In client mode, where the driver writes what is meant for our standard output."""
    message_mark: str = field(default_factory=lambda: f"sparkmr-{uuid.uuid4().hex}:")
    """What starts a message. The mark is new for each run, so that a task's output cannot match."""

    def write(self, folder: str) -> str:
        """Write the request, sparkmr and the bundle into one file, and return its path."""
        path = os.path.join(folder, "sparkmr-job.py")  # spark-submit knows Python by this suffix.
        with zipfile.ZipFile(path, "w") as archive:
            add_sparkmr(archive)
            archive.writestr("__main__.py", _MAIN)
            archive.writestr("request.pickle", pickle.dumps(self, _PICKLE_PROTOCOL))
            with archive.open("bundle.tar.gz", "w", force_zip64=True) as file:
                tars.pack(self.bundle.root, file)
            if self.plan.manifest.packages:
                with archive.open(packages.ARCHIVE, "w", force_zip64=True) as file:
                    packages.pack(self.plan.manifest.packages, file)
        return path

    @staticmethod
    def read(path: str, folder: str) -> "Request":
        """Read what `write` wrote, and unpack its bundle under `folder`."""
        with zipfile.ZipFile(path) as archive:
            request: Request = pickle.loads(archive.read("request.pickle"))
            root = os.path.join(folder, "bundle")
            with archive.open("bundle.tar.gz") as file, tarfile.open(fileobj=file) as tar:
                tars.extract(tar, root)
            package_archive = None
            if request.plan.manifest.packages:
                package_archive = archive.extract(packages.ARCHIVE, folder)
        bundle = replace(request.bundle, root=root, package_archive=package_archive)
        return replace(request, bundle=bundle)

    @property
    def report_file(self) -> str:
        """In cluster mode, where the driver leaves its last message, in the user's home."""
        return f"{self.plan.hidden_name}.report"

    def message_line(self, message: dict[str, Any]) -> str:
        """Return a message for the submitter, who reads it from spark-submit's output.

        A message may have the driver's `progress`, and the last has its `outcome` or its `error`.
        """
        # The message starts a new line, whatever a task has just printed.
        return f"\n{self.message_mark}{json.dumps(message)}\n"

    def parse_message(self, line: str) -> dict[str, Any] | None:
        """Return the message in a line of spark-submit's output, or None if it is no message."""
        if not line.startswith(self.message_mark):
            return None
        return dict(json.loads(line.removeprefix(self.message_mark)))
