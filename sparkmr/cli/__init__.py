"""The command line, which parses the flags, calls the library and prints. Start at main.py."""
