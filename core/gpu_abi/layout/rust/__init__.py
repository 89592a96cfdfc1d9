"""How rustc lays out values."""
