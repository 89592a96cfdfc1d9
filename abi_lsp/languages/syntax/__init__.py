"""What the front ends built on tree-sitter share."""
