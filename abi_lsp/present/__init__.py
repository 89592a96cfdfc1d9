"""Cards as data, and their renderings as Markdown, text and JSON."""
