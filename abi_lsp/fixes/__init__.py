"""Source edits. Each is tried out before it is handed over, or refused with a reason."""
