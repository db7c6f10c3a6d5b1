#!/bin/sh
# One of a sparkmr sandbox's programs. They are all alike, and are told apart by their paths.
exec @PYTHON@ -P -m sparkmr.cli.hadoop_programs "$0" "$@"
