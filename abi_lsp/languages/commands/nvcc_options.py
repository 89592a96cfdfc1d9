"""The options of nvcc 11 to 13, as `nvcc --help` lists them, and the GPUs of each release."""

from abi_lsp.project.sdks import CudaVersion

# Each spelling of an option that takes a value, and the name that we handle it by.
WITH_VALUE = {
    spelling: spellings[0]
    for spellings in map(
        str.split,
        (
            "-I --include-path",
            "-isystem --system-include",
            "-include --pre-include",
            "-D --define-macro",
            "-U --undefine-macro",
            "-O --optimize",
            "-std --std",
            "-x --x",
            "-m --machine",
            "-arch --gpu-architecture",
            "-code --gpu-code",
            "-gencode --generate-code",
            "-rdc --relocatable-device-code",
            "-dopt --dopt",
            "-default-stream --default-stream",
            "-ftemplate-depth --ftemplate-depth",
            "-stdlib --stdlib",
            "-ccbin --compiler-bindir",
            "-optf --options-file",
            "-Xcompiler --compiler-options",
            "-Xcudafe -Xcicc",
            """ignored -o --output-file -MF --dependency-output -MT --dependency-target-name -l
            --library -L --library-path -odir --output-directory -arbin --archiver-binary -cudart
            --cudart -cudadevrt --cudadevrt -ldir --libdevice-directory -target-dir
            --target-directory -opt-info --optimization-info -Ofc --Ofast-compile
            -ftemplate-backtrace-limit --ftemplate-backtrace-limit -Xlinker --linker-options
            -Xarchive --archive-options -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin
            --fatbin-options
            -Xtileiras --tileiras-options -Xnvprune --nvprune-options -static-global-template-stub
            --static-global-template-stub -device-entity-has-hidden-visibility
            --device-entity-has-hidden-visibility -t --threads -split-compile --split-compile
            -split-compile-extended --split-compile-extended -fdevice-time-trace
            --fdevice-time-trace -fdevice-time-trace-granularity --fdevice-time-trace-granularity
            -keep-dir --keep-dir -time --time -run-args --run-args -idp --input-drive-prefix -ddp
            --dependency-drive-prefix -dp --drive-prefix -e --entries -maxrregcount --maxrregcount
            -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad -Werror --Werror
            -qpp-config --qpp-config -diag-error --diag-error -diag-suppress --diag-suppress
            -diag-warn --diag-warn -hls --host-linker-script -brief-diag --brief-diagnostics -jtd
            --jump-table-density -device-stack-protector --device-stack-protector -compress-mode
            --compress-mode -frandom-seed --frandom-seed -sanitize --sanitize -fdevice-sanitize
            --fdevice-sanitize -apply-controls --apply-controls -fmax-errors --fmax-errors""",
        ),
    )
    for spelling in spellings
}
JOINED = ("-I", "-D", "-U", "-O", "-l", "-L", "-m", "-t")
LISTS = ("-I", "-isystem", "-include", "-D", "-U", "-optf", "-Xcompiler", "-Xcudafe")

# Each spelling of an option without a value, and what the preprocessor is given for it.
SWITCHES = {
    spelling: given.split()
    for given, spellings in {
        "-fgpu-rdc": "-dc --device-c",
        "-fno-gpu-rdc": "-dw --device-w",
        "-fno-exceptions": "-noeh --no-exceptions",
        "-D__CUDACC_EWP__": "-ewp --extensible-whole-program",
        "-D__CUDACC_DEBUG__": "-G --device-debug",
        "-D__CUDACC_RELAXED_CONSTEXPR__": "-expt-relaxed-constexpr --expt-relaxed-constexpr",
        "-D__CUDACC_EXTENDED_LAMBDA__": (
            "-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda"
        ),
        "": """-cuda --cuda -cubin --cubin -fatbin --fatbin -ptx --ptx -optix-ir --optix-ir -ltoir
        --ltoir --preprocess --generate-dependencies --generate-nonsystem-dependencies
        --generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile
        --generate-dependency-targets -dlink --device-link -link --link -lib --lib -run --run
        -objtemp --objdir-as-tempdir -allow-unsupported-compiler --allow-unsupported-compiler
        -use-local-env --use-local-env -force-cl-env-setup --force-cl-env-setup --profile --debug
        -lineinfo --generate-line-info -dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto
        -nohdinitlist --no-host-device-initializer-list -nohdmoveforward
        --no-host-device-move-forward --m64 -forward-unknown-to-host-compiler
        --forward-unknown-to-host-compiler -forward-unknown-to-host-linker
        --forward-unknown-to-host-linker -forward-unknown-opts --forward-unknown-opts
        -forward-slash-prefix-opts --forward-slash-prefix-opts -noprof --dont-use-profile -dryrun
        --dryrun -v2 --verbose2 -fdevice-syntax-only --fdevice-syntax-only -keep --keep -clean
        --clean-targets --no-align-double -nodlink --no-device-link -use_fast_math --use_fast_math
        -extra-device-vectorization --extra-device-vectorization --disable-warnings
        -keep-device-functions --keep-device-functions -src-in-ptx --source-in-ptx -restrict
        --restrict --Wreorder --Wdefault-stream-launch --Wmissing-launch-bounds --Wconversion
        --Wext-lambda-captures-this --Wno-deprecated-declarations --Wno-deprecated-gpu-targets
        -res-usage --resource-usage -no-compress --no-compress -astoolspatch
        --compile-as-tools-patch -err-no --display-error-number -no-err-no
        --no-display-error-number -aug-hls --augment-host-linker-script --relocatable-link
        --host-relocatable-link
        -reloc-ptx --relocatable-ptx -jobserver --jobserver -prune --prune -concat --concat
        -skip-ptx-semantics-check --skip-ptx-semantics-check --utf-8 -simt-only --simt-only
        --remove-duplicate-link-files --nvcc-only -c -E -M -MM -MD -MMD -MP -g -v -w""",
    }.items()
    for spelling in spellings.split()
}
# The front end's options, given with `-Xcudafe`, that only shape its messages.
FRONT_END_MESSAGES = (
    *("--diag_", "--display_error_number", "--no_display_error_number", "--error_limit"),
    *("--brief_diagnostics", "--promote_warnings", "--remarks", "--no_warnings", "-w", "-O"),
    *("--pending_instantiations", "--context_limit", "--wrap_diagnostics", "--no_wrap_diagnostics"),
)

NEWEST = CudaVersion(13, 0)  # What is modelled where no release is known.
# Each GPU of `-arch=all`, with the first release that has it and the first that no longer does.
_GPUS = {
    **dict.fromkeys((35, 37), ((0, 0), (12, 0))),
    **dict.fromkeys((50, 52, 53, 60, 61, 62, 70, 72), ((0, 0), (13, 0))),
    **dict.fromkeys((75, 80, 86, 87), ((0, 0), None)),
    **dict.fromkeys((89, 90), ((11, 8), None)),
    **dict.fromkeys((100, 120), ((12, 8), None)),
    101: ((12, 8), (13, 0)),
    **dict.fromkeys((103, 121), ((12, 9), None)),
    **dict.fromkeys((88, 110), ((13, 0), None)),
    107: ((13, 4), None),
}


def all_gpus(version: CudaVersion, *, is_major_only: bool) -> list[str]:
    listed = sorted(
        sm
        for sm, (first, end) in _GPUS.items()
        if first <= version and not (end and end <= version)
    )
    return [f"sm_{sm}" for sm in listed if not is_major_only or sm % 10 == 0 or sm == listed[0]]


def default_gpu(version: CudaVersion) -> str:
    return "sm_75" if version.major >= 13 else "sm_52"
