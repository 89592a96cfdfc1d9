// The stand-ins follow HIP 7.1. With HIP_VERSION_MAJOR as 6 or 5, they follow 6.2 or 5.2.
#pragma once

#ifndef HIP_VERSION_MAJOR
#define HIP_VERSION_MAJOR 7
#endif
#ifndef HIP_VERSION_MINOR
#define HIP_VERSION_MINOR (HIP_VERSION_MAJOR >= 7 ? 1 : 2)
#endif
#define HIP_VERSION_PATCH 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
