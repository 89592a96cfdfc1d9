#pragma once
#include "driver_types.h"

cudaError_t cudaProfilerStart(), cudaProfilerStop();
