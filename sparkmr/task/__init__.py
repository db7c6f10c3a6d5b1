"""What runs inside a task: an iterator in, an iterator out, with the standard library alone."""
