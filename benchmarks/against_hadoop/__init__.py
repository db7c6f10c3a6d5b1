"""Random Streaming jobs, run on real Hadoop and on sparkmr, with their part files compared."""
