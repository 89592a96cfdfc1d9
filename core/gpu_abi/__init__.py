"""Predicts how GPU compilers pass arguments. No I/O, no parser, standard library only."""
