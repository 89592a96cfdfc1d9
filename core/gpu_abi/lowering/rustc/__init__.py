"""How rustc and its other back ends pass arguments."""
