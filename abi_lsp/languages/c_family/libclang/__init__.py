"""A thin layer over libclang's C API."""
