"""From source-level records to the types that LLVM sees."""
