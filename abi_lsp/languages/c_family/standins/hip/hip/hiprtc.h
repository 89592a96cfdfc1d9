#pragma once
#include "../abi_lsp_prelude.h"

typedef struct _hiprtcProgram *hiprtcProgram;
typedef enum hiprtcResult { HIPRTC_SUCCESS, HIPRTC_ERROR_COMPILATION = 6 } hiprtcResult;
#define __ABI_LSP_RTC(name) hiprtc##name
#include "../../common/run_time_compiler.h"
hiprtcResult hiprtcGetCode(__ABI_LSP_ANY), hiprtcGetCodeSize(__ABI_LSP_ANY);
