"""How each launch API hands a host's values to a kernel."""
