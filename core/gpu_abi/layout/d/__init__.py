"""How LDC lays out values."""
