"""The host side of Rust programs: kernels in strings, look-ups and launches."""
