"""The options of clang and GCC, by what is done with each.

Only those in `APPLIED` and the CPU's reach libclang, so a project cannot make it load a plugin,
write a file or run a program.
"""

import re

# Each spelling of an option that takes a value, and the name that we handle it by.
WITH_VALUE = {
    spelling: spellings[0]
    for spellings in map(
        str.split,
        (
            "-I --include-directory",
            "-isystem -cxx-isystem -stdlib++-isystem",
            "-iquote",
            "-idirafter -isystem-after --include-directory-after",
            "-include --include -imacros --imacros",
            "-include-pch",
            "--sysroot -isysroot",
            "--gcc-toolchain -gcc-toolchain",
            "--gcc-install-dir",
            "-D --define-macro",
            "-U --undefine-macro",
            "-std --std",
            "-x --language",
            "-target --target -triple",
            "--offload-arch --cuda-gpu-arch --amdgpu-target --offload --offload-targets",
            "--no-offload-arch --no-cuda-gpu-arch",
            "-march -mcpu -target-cpu",
            "--cuda-path --rocm-path --hip-path",
            "--config",
            "-working-directory",
            "-Xclang",
            "-Xpreprocessor",
            "-mllvm",
            "-target-feature",
            "unknown -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -ivfsoverlay",
            "ignored -o --output -MF -MT -MQ -MJ -dependency-file -serialize-diagnostics -dumpdir",
            "ignored --serialize-diagnostics -dumpbase -dumpbase-ext -aux-info --param -wrapper",
            "ignored -L -l -T -u -z -e -B -rpath -Xlinker -Xassembler -Xanalyzer",
            "ignored -Xcuda-ptxas -Xcuda-fatbinary -Xopenmp-target -resource-dir -aux-triple",
            "ignored -load -plugin -add-plugin -mlink-builtin-bitcode -mlink-bitcode-file -F",
            "ignored -iframework -framework -main-file-name --analyzer-output -index-store-path",
        ),
    )
    for spelling in spellings
}
# The value may follow these directly.
JOINED = (
    *("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot"),
    *("-I", "-D", "-U", "-x"),
)

# Under nvcc these reach the host compiler alone.
LAYOUT = re.compile(
    r"-f(?:no-)?(?:short-enums|short-wchar|(?:un)?signed-char|pack-struct)|-fpack-struct=\d+"
    r"|-fclang-abi-compat=(?:1[6-9]|2[01])"
)
APPLIED = re.compile(
    rf"""{LAYOUT.pattern}
    | -O(?:\d*|[sgz]|fast) | -pthread | -stdlib=lib(?:std)?c\+\+
    | -f(?:no-)?(?:char8_t|ms-extensions|declspec|exceptions|cxx-exceptions|rtti|gpu-rdc
        |cuda-host-device-constexpr|fast-math|finite-math-only|math-errno|unsafe-math-optimizations
        |honor-nans|honor-infinities|openmp|pic|PIC|pie|PIE|inline|sized-deallocation|aligned-new
        |aligned-allocation|threadsafe-statics|gpu-approx-transcendentals|operator-names
        |stack-protector(?:-strong|-all)?|gpu-flush-denormals-to-zero|hip-new-launch-api
        |gpu-exclude-wrong-side-overloads|gpu-defer-diag|offload-implicit-host-device-templates)
    | -fopenmp=libi?g?omp5? | -fopenmp-version=\d+ | -ffp-model=[a-z]+
    | -f(?:template-depth|bracket-depth|constexpr-depth|constexpr-steps)=\d+
    | -fgpu-default-stream=(?:legacy|per-thread) | -fms-compatibility-version=[\d.]+
    | --gpu-max-threads-per-block=\d+
    | -cl-std=[\w.+]+ | -cl-(?:fast-relaxed-math|finite-math-only|single-precision-constant)""",
    re.VERBOSE,
)
FRONT_END_ONLY = re.compile(
    r"""-cl-ext=[\w+,-]+ | -fexperimental-max-bitint-width=\d+
    | -fwchar-type=(?:char|short|int) | -f(?:no-)?signed-wchar | -fcuda-allow-variadic-functions""",
    re.VERBOSE,
)
ALIASES = {
    "-fcuda-rdc": "-fgpu-rdc",
    "-fno-cuda-rdc": "-fno-gpu-rdc",
    "-fcuda-approx-transcendentals": "-fgpu-approx-transcendentals",
    "-fcuda-flush-denormals-to-zero": "-fgpu-flush-denormals-to-zero",
    **dict.fromkeys(("-qopenmp", "-fiopenmp"), "-fopenmp"),
    "-pthreads": "-pthread",
    "--optimize": "-O",
}
CPU = re.compile(
    r"-m(?:arch|cpu|tune|fpu|float-abi|sve-vector-bits|branch-protection)=[\w.+-]+|-m(?:arm|thumb)"
)
CPU_MACROS = (
    *("__SSE*", "__SSSE3__", "__AVX*", "__AMX*", "__FMA*", "__F16C__", "__BMI*", "__POPCNT__"),
    *("__LZCNT__", "__AES__", "__SHA*", "__PCLMUL__", "__CRC32__", "__ARM_*", "__FP_FAST_FMA*"),
    *("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", "__BIGGEST_ALIGNMENT__", "__tune_*"),
)

# These change layouts in cases that the measurement's probe does not have.
UNMODELLED = re.compile(
    r"""-f(?:cuda-short-ptr|fine-grained-bitfield-accesses|unsigned-bitfields|no-signed-bitfields
        |no-bitfield-type-align|single-precision-constant|ms-layout-compatibility=.*|apple-.*
        |c\+\+-abi=.*|clang-abi-compat=\d.*|abi-version=(?:[1-9]|1[0-6])|randomize-layout-.*
        |experimental-relative-c\+\+-abi-vtables|override-record-layout=.*|sso-struct=.*)
    | -m(?:ms-bitfields|align-double|long-double-\d+|96bit-long-double|x32|16|big-endian
        |abi=(?!lp64$).*)
    | -nvptx-short-ptr.*""",
    re.VERBOSE,
)
# No layout depends on these, whatever their value, and no macro but those that were measured.
IRRELEVANT = re.compile(
    r"""-[WRlLoB].* | -g(?!cc|pu).* | -M[DGMPV]?D? | -M[FTQJ].+ | -d[DIM] | -[cSEPCHvwsrp]
    | -pg | -\#\#\# | -- | -cc1 | --?use[-_](?:fast[-_]math|staticlib|sharedlib)
    | --?(?:pipe|pedantic.*|shared.*|static.*|rdynamic|(?:no-)?pie|coverage|save-temps.*|trigraphs
        |save-stats.*|rtlib=.*|unwindlib=.*|cuid=.*|emit-(?:llvm|pch|obj)|Q[ny]|Qunused-arguments
        |(?:no-)?canonical-prefixes|(?:no-)?integrated-(?:as|cpp)|verbose|compile|param=.*
        |no(?:std|stdlib|builtin|gpu|cuda|hipwrapper)inc(?:\+\+)?|no(?:std|gpu|cuda|default)libs?
        |nostdlib\+\+|nostartfiles|no-hip-rt|specs=.*(?:redhat-|/dpkg/).*|disable-llvm-passes|time
        |disable-O0-optnone|dependent-lib=.*|gcc-triple=.*|(?:all|no|extra)-warnings|debug)
    | --(?:(?:cuda|offload)-(?:(?:device|host)-only|(?:compile-)?host-device)|genco|hip-link
        |(?:no-)?(?:cuda-version-check|cuda-include-ptx=.*|cuda-noopt-device-debug|offloadlib
            |offload-(?:compress.*|new-driver|inc)|gpu-bundle-output|default-config
            |system-header-prefix=.*)
        |(?:rocm|hip)-device-lib(?:-path)?=.*|hip-version=.*|cuda-feature=.*|cuda-path-ignore-env
        |(?:ld|ptxas)-path=.*|\w+-arch-tool=.*|offload-(?:jobs=.*|link)|driver-mode=.*
        |(?:start|end)-no-unused-arguments|emit-static-lib|rsp-quoting=.*)
    | -parallel-jobs=\d+ | -plugin-arg-.*
    | -f(?:no-)?(?:(?:pass-)?plugin.*|profile-.*|auto-profile.*|coverage-.*|lto.*|offload-lto.*
        |use-ld=.*|diagnostics-.*|time-(?:trace|report).*
        |(?:debug|file|macro)-(?:prefix-map|\w+-dir)=.*
        |dump-.*|opt-info.*|save-optimization-record.*|optimization-record-.*|crash-diagnostics.*
        |builtin-.*|visibility.*|pch-.*|syntax-only|random-seed=.*|permissive|modules-ts|deps-.*
        |module-(?:mapper|output)=.*|sanitize-(?:recover|trap|ignorelist|blacklist|coverage).*
        |template-depth-\d+|tls-model=.*|include-default-header|declare-opencl-builtins
        |allow-half-arguments-and-returns|cuda-is-device|abi-version=\d+|clang-abi-compat=latest
        |(?:exec|input)-charset=(?i:utf-?8)|constexpr-(?:ops|loop)-limit=\d+|max-errors=\d+
        |denormal-fp-math.*|zero-call-used-regs=.*|use-cuid=.*|openmp-targets=.*)
    | -m(?:no-)?(?:64|abi=lp64|little-endian|outline-atomics|fix-cortex-.*|code-object-version=\w+
        |printf-kind=\w+|(?:macosx?)-version-min=.*|tls-dialect=\w+|sram-ecc|ptx\d+)
    | -cl-(?:mad-enable|opt-disable|denorms-are-zero|no-signed-zeros|kernel-arg-info|no-stdinc
        |unsafe-math-optimizations|strict-aliasing|uniform-work-group-size|nv-.*
        |fp32-correctly-rounded-divide-sqrt|intel-.*|no-subgroup-ifp)""",
    re.VERBOSE,
)
