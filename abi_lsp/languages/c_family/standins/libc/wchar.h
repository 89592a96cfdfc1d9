#pragma once
#include "abi_lsp_libc.h"
