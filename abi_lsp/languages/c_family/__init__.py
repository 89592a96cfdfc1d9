"""The front end for C, C++, HIP, CUDA and OpenCL. Only worker processes import it."""

from pathlib import Path

STANDINS = Path(__file__).resolve().parent / "standins"
