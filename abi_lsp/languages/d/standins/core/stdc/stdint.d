module core.stdc.stdint;

alias int8_t = byte, int16_t = short, int32_t = int, int64_t = long;
alias uint8_t = ubyte, uint16_t = ushort, uint32_t = uint, uint64_t = ulong;

version (D_LP64) { alias intptr_t = long, uintptr_t = ulong; }
else { alias intptr_t = int, uintptr_t = uint; }
