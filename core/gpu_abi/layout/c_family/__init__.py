"""How clang turns C, C++ and OpenCL types into LLVM's."""
