"""Joins the reports of a project's files, which are kept on disk, and answers across them."""
