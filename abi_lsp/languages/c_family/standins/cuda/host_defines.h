#include "abi_lsp_prelude.h"
