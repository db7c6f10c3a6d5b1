"""The program behind spark-submit.sh: `sparkmr`, with spark-submit's options in front."""

import sys

from sparkmr.cli.main import main

if __name__ == "__main__":
    words = sys.argv[1:]
    if "--" not in words:
        print("usage: spark-submit.sh [SPARK-SUBMIT OPTIONS] -- SPARKMR ARGUMENTS", file=sys.stderr)
        sys.exit(2)
    divider = words.index("--")
    main(words[divider + 1 :], submit_arguments=words[:divider])
