#include "opencl.hpp"
