"""The host's view of a struct or of a kernel's argument buffer, in four languages."""
