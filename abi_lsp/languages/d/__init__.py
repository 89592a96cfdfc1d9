"""The D front end: declarations are parsed with tree-sitter and resolved here."""
