"""From a file to its answers: the pipeline, its findings and its cache."""
