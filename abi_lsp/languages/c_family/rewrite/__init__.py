"""Works out the edits of a fix, or refuses it."""
