#pragma once
#include "../abi_lsp_prelude.h"
#include "../../common/small_floats.h"

struct hip_bfloat16 {
  unsigned short data;
  hip_bfloat16() = default;
  __ABI_LSP_HD explicit hip_bfloat16(float);
  __ABI_LSP_HD hip_bfloat16 &operator=(const float &);
  __ABI_LSP_HD operator float() const;
  static __ABI_LSP_HD hip_bfloat16 round_to_bfloat16(float);
};
__ABI_LSP_OPERATORS(hip_bfloat16)
