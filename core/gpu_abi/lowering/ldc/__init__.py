"""How LDC passes arguments."""
