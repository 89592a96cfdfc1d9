// NVRTC and hiprtc, which differ only in their prefixes. The includer defines those.
#define __CALL(name) __ABI_LSP_RTC(name)(__ABI_LSP_ANY)
__ABI_LSP_RTC(Result) __CALL(CreateProgram), __CALL(CompileProgram), __CALL(DestroyProgram),
    __CALL(AddNameExpression), __CALL(GetLoweredName), __CALL(GetProgramLog),
    __CALL(GetProgramLogSize), __CALL(Version);
const char *__CALL(GetErrorString);
#undef __CALL
#undef __ABI_LSP_RTC
