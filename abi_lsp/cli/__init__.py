"""The command line. It parses options and prints; it never imports pygls except to serve."""
