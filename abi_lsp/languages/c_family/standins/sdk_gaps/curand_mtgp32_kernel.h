// clang's CUDA wrapper includes this cuRAND header, which a minimal SDK lacks. Nothing uses it.
