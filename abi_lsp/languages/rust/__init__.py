"""Reads Rust with tree-sitter. No compiler is run, and no procedural macro."""
