"""The language server. It converts and schedules; the answers come from workers."""
