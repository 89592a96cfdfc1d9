// The stand-ins follow HIP 5.2. With -DHIP_VERSION_MAJOR=6 they follow 6.2 where the two differ.
#pragma once

#ifndef HIP_VERSION_MAJOR
#define HIP_VERSION_MAJOR 5
#endif
#ifndef HIP_VERSION_MINOR
#define HIP_VERSION_MINOR 2
#endif
#define HIP_VERSION_PATCH 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
