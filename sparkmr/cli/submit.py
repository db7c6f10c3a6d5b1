"""What spark-submit.sh runs: [SPARK-SUBMIT OPTIONS] -- ARGS."""

import sys

from sparkmr.cli.main import main

if __name__ == "__main__":
    words = sys.argv[1:]
    if "--" not in words:
        print("usage: spark-submit.sh [SPARK-SUBMIT OPTIONS] -- SPARKMR ARGUMENTS", file=sys.stderr)
        sys.exit(2)
    main(words[: words.index("--")], words[words.index("--") + 1 :])
