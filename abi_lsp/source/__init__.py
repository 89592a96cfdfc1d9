"""The files of a project: their bytes, identities, lines and edits."""
