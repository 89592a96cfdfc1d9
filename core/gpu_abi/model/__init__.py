"""The vocabulary: types, signatures, passing modes and targets."""
