"""The jobs that ship with sparkmr."""
