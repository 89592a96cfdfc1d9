"""How clang passes arguments: one module per target family."""
