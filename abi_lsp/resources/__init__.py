"""The time, memory and disk space that an analysis may use."""
