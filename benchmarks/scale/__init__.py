"""Time and memory of sparkmr alone, as the input grows and at the extremes."""
