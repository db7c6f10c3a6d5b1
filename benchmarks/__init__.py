"""Measurements of sparkmr: its speed, its memory at scale, and its agreement with Hadoop."""
