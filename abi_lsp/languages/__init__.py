"""Source text in, signatures and source facts out. One package per parser."""
