"""The command line that the speed and scale benchmarks share."""

from argparse import ArgumentParser, ArgumentTypeError
from fnmatch import filter as matching


def parser(module: str, description: str | None, names: list[str]) -> ArgumentParser:
    """A parser whose `names` are, for each NAME given, the names that it matches."""

    def pattern(text: str) -> list[str]:
        if found := matching(names, text):
            return found
        raise ArgumentTypeError(f"{text!r} matches none of {', '.join(names)}")

    parser = ArgumentParser(f"python -m {module}", description=description)
    parser.add_argument(
        "names",
        nargs="*",
        type=pattern,
        default=[names],
        metavar="NAME",
        help=f"names or glob patterns (default: all) of {', '.join(names)}",
    )
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every input's size")
    return parser
