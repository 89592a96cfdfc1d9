#define __ABI_LSP_SOURCES_WITH_LENGTHS
#include "opencl.hpp"
