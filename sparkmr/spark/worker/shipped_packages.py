"""The worker's side of shipping/packages.py."""

import os
from collections.abc import Iterable

from pyspark import SparkFiles

from sparkmr.shipping import packages
from sparkmr.shipping.packages import Package


def offer_shipped_packages() -> None:
    """Let this worker import the packages that the driver has sent, if it has sent any."""
    packages.offer(os.path.abspath(SparkFiles.get(packages.ARCHIVE)))


def problem_in_worker(needed: Iterable[Package]) -> str | None:
    offer_shipped_packages()
    return packages.find_problem(needed)
