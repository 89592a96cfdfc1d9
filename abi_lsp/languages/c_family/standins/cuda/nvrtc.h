#pragma once
#include "abi_lsp_prelude.h"

typedef struct _nvrtcProgram *nvrtcProgram;
typedef enum nvrtcResult { NVRTC_SUCCESS, NVRTC_ERROR_COMPILATION = 6 } nvrtcResult;
#define __ABI_LSP_RTC(name) nvrtc##name
#include "../common/run_time_compiler.h"
nvrtcResult nvrtcGetPTX(__ABI_LSP_ANY), nvrtcGetPTXSize(__ABI_LSP_ANY), nvrtcGetCUBIN(__ABI_LSP_ANY),
    nvrtcGetCUBINSize(__ABI_LSP_ANY);
