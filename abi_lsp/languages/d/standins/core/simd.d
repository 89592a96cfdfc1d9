module core.simd;

alias Vector(T) = __vector(T);

alias void8 = Vector!(void[8]), void16 = Vector!(void[16]);
alias void32 = Vector!(void[32]), void64 = Vector!(void[64]);
alias byte8 = Vector!(byte[8]), byte16 = Vector!(byte[16]);
alias byte32 = Vector!(byte[32]), byte64 = Vector!(byte[64]);
alias ubyte8 = Vector!(ubyte[8]), ubyte16 = Vector!(ubyte[16]);
alias ubyte32 = Vector!(ubyte[32]), ubyte64 = Vector!(ubyte[64]);
alias short4 = Vector!(short[4]), short8 = Vector!(short[8]);
alias short16 = Vector!(short[16]), short32 = Vector!(short[32]);
alias ushort4 = Vector!(ushort[4]), ushort8 = Vector!(ushort[8]);
alias ushort16 = Vector!(ushort[16]), ushort32 = Vector!(ushort[32]);
alias int2 = Vector!(int[2]), int4 = Vector!(int[4]);
alias int8 = Vector!(int[8]), int16 = Vector!(int[16]);
alias uint2 = Vector!(uint[2]), uint4 = Vector!(uint[4]);
alias uint8 = Vector!(uint[8]), uint16 = Vector!(uint[16]);
alias long1 = Vector!(long[1]), long2 = Vector!(long[2]);
alias long4 = Vector!(long[4]), long8 = Vector!(long[8]);
alias ulong1 = Vector!(ulong[1]), ulong2 = Vector!(ulong[2]);
alias ulong4 = Vector!(ulong[4]), ulong8 = Vector!(ulong[8]);
alias float2 = Vector!(float[2]), float4 = Vector!(float[4]);
alias float8 = Vector!(float[8]), float16 = Vector!(float[16]);
alias double1 = Vector!(double[1]), double2 = Vector!(double[2]);
alias double4 = Vector!(double[4]), double8 = Vector!(double[8]);
