"""The modules and kernels of CuPy, PyCUDA, PyOpenCL and cuda.core."""

import re
from dataclasses import replace
from functools import partial

from abi_lsp.languages.python.arrays import Model, c_name
from abi_lsp.languages.python.containers import item
from abi_lsp.languages.python.dtype_names import C_NAMES
from abi_lsp.languages.python.objects import bases_of, name_text
from abi_lsp.languages.python.options import UNKNOWN, Lazy, Options, only, sole, then, together
from abi_lsp.languages.python.scopes import bindings, call_of
from abi_lsp.languages.python.strings import filled_in, text_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    Arguments,
    External,
    Frame,
    Instance,
    Items,
    Kernel,
    Made,
    Method,
    Program,
    Str,
)
from abi_lsp.project.wrappers import Role, Wrapper
from abi_lsp.source.texts import Text
from gpu_abi.hosts.apis import CUDA_CORE, CUPY, PYCUDA, PYOPENCL
from gpu_abi.hosts.python_values import Number

QUEUE = "pyopencl.CommandQueue"
_NUMBERED = re.compile(rb"\{(?P<name>\d{1,3})\}")
_PROGRAM_MEMBERS = """build compile all_kernels get_info get_build_info binaries binary_sizes source
    devices context num_devices num_kernels kernel_names reference_count int_ptr from_int_ptr il
    scope_global_ctors_present scope_global_dtors_present set_specialization_constant"""


def usual_name(name: str) -> str:
    """Returns the one spelling of a library's name that the models have."""
    root, last = name.partition(".")[0], name.rpartition(".")[2]
    if root == "cupy" and last in ("RawKernel", "RawModule", "get_typename", "ndarray"):
        return f"cupy.{last}"
    return name.replace("cuda.core.experimental", "cuda.core").replace("pyopencl._cl", "pyopencl")


def kernel_of(
    owner: object, name: object, arguments: Arguments, node: Node, is_probe: bool = False
) -> Kernel:
    program = owner if isinstance(owner, Program) else None
    text, frame = text_of(name, node, arguments.frame), arguments.frame
    return Kernel(
        program.api if program else None, program, text, arguments.node, frame, node, is_probe
    )


def program_attribute(program: Program, name: str, node: Node, frame: Frame) -> Options:
    if (
        program.api is PYOPENCL
        and name not in _PROGRAM_MEMBERS.split()
        and not name.startswith("__")
    ):
        spelt = node.children[-1] if node.kind == "attribute" else node
        return only(kernel_of(program, name_text(node, name), Arguments(node, frame), spelt))
    return only(Method(program, name))


def kernel_attribute(kernel: Kernel, name: str) -> Options:
    if name == "kernel":
        return only(kernel)
    return only(Str(kernel.name) if name in ("function_name", "name") else Method(kernel, name))


def program_method(program: Program, name: str, arguments: Arguments) -> Options:
    if name in ("get_function", "get_kernel"):
        return looked_up(only(program), arguments, 0)
    if program.api is PYOPENCL and name == "all_kernels":
        any_kernel = kernel_of(program, None, arguments, arguments.node)
        return only(Items((), Lazy.of(any_kernel), is_list=True))
    if program.api is PYOPENCL and name in ("build", "compile"):
        options = tuple(filter(None, [arguments.get(0, "options")]))
        return only(replace(program, options=options, is_built=True))
    if program.api is CUDA_CORE and name == "compile":
        return only(replace(program, name_expressions=arguments.get(1, "name_expressions")))
    return UNKNOWN


def kernel_method(kernel: Kernel, name: str, arguments: Arguments) -> Options:
    if name == "prepare":
        return only(replace(kernel, prepared=arguments.get(0, "arg_types")))
    return UNKNOWN


def looked_up(programs: Options, arguments: Arguments, index: int) -> Options:
    """Returns the kernels whose name is the argument with that index."""
    given = arguments.get(index, "name")
    if not given:
        return UNKNOWN
    node = given.node or arguments.node
    return together((programs, given.get()), lambda p, n: only(kernel_of(p, n, arguments, node)))


def by_wrapper(wrapper: Wrapper, arguments: Arguments) -> Options:
    """Returns the kernel that a call of a wrapper from the settings is about."""
    roles = wrapper.parameters
    if Role.KERNEL not in roles:
        return UNKNOWN

    def program(module: object) -> Options:
        is_file = isinstance(module, Str)
        return only(Program(wrapper.api, arguments, path=Lazy.of(module)) if is_file else module)

    index = roles.index(Role.KERNEL)
    modules = arguments.options(roles.index(Role.MODULE)) if Role.MODULE in roles else UNKNOWN
    if all(isinstance(each.value, Str) for each in arguments.options(index)):
        kernels = looked_up(then(modules, program), arguments, index)
        return then(kernels, lambda kernel: only(replace(kernel, api=wrapper.api)))
    return arguments.options(index)


def as_base(owner: Instance) -> Options:
    """Returns the program or kernel that it is, if its class derives from a library's."""
    bases = [each for each in bases_of(owner.of) if isinstance(each, External)]
    if not (make := next((MAKERS[each.name] for each in bases if each.name in MAKERS), None)):
        return ()
    if not (targets := bindings(owner.of.node, "__init__")):
        return make(owner.arguments) if owner.arguments else ()
    frame = owner.of.outer.reader.frame_of(targets[0].parent, owner.level, owner)
    inits, builds = (
        [call for call in map(call_of, frame.scope.identifiers(name)) if call]
        for name in ("__init__", "build")
    )
    if len(inits) != 1 or not inits[0].data.startswith(b"super("):
        return ()

    def built(program: object, given: object) -> Options:
        if not isinstance(given, Arguments):
            return UNKNOWN
        return program_method(program, "build", given) if isinstance(program, Program) else UNKNOWN

    def made() -> Options:
        found = then(frame.reader.arguments(inits[0], frame), make)
        given = frame.reader.arguments(builds[0], frame) if len(builds) == 1 else None
        return together((found, given), built) if given else found

    return frame.once("base", made)


def _raw_kernel(arguments: Arguments) -> Options:
    options = tuple(filter(None, [arguments.get(2, "options")]))
    return looked_up(
        only(Program(CUPY, arguments, arguments.get(0, "code"), None, options)), arguments, 1
    )


def _cuml_kernel(arguments: Arguments) -> Options:
    """Its text lacks a heading, and has `{0}` for the first dtype. Its name gains a suffix."""
    frame, named = arguments.frame, arguments.get(2, "kernel_name")
    node = named.node if named and named.node else arguments.node

    def made(source: object, dtypes: object, name: object) -> Options:
        if not (isinstance(source, Str) and isinstance(name, Str)):
            return UNKNOWN

        def type_name(position: bytes | None, _: int) -> Options:
            dtype = item(dtypes, Number(int, int(position or 0)))
            return c_name(C_NAMES, arguments.with_items(Lazy(lambda: dtype))) or UNKNOWN

        heading = Text.of(b'extern "C" __global__ void ') + name.text
        whole = partial(filled_in, heading + source.text, _NUMBERED, type_name, frame)
        return only(kernel_of(Program(CUPY, arguments, Lazy(whole)), name, arguments, node, True))

    source, dtypes = arguments.options(0, "nvrtc_kernel_str"), arguments.options(1, "dtypes")
    return together((source, dtypes, named.get() if named else UNKNOWN), made)


def _raw_module(arguments: Arguments) -> Options:
    code, path, options, names = (
        arguments.get(None, name) for name in ("code", "path", "options", "name_expressions")
    )
    return only(Program(CUPY, arguments, code, path, (options,) if options else (), None, names))


def _source_module(arguments: Arguments) -> Options:
    options = tuple(filter(None, [arguments.get(2, "options")]))
    is_bare = arguments.get(4, "no_extern_c") or Lazy.of(Number(bool, False))
    source, folders = arguments.get(0, "source"), arguments.get(8, "include_dirs")
    return only(Program(PYCUDA, arguments, source, None, options, folders, None, is_bare))


def _opencl_program(arguments: Arguments) -> Options:
    source = None if arguments.get(2) else arguments.get(1)  # With three, it is given binaries.
    return only(Program(PYOPENCL, arguments, source, is_built=False))


def _core_program(arguments: Arguments) -> Options:
    given = sole(arguments.options(2, "options", only(None)))
    words: list[Lazy] = []
    if isinstance(given, Made) and not given.arguments.has_more_keywords:
        for name, value in given.arguments.keywords.items():
            if prefix := _CORE_OPTIONS.get(name):
                words.append(value.mapped(partial(_core_words, prefix)))
    elif given is not None:
        words.append(Lazy(lambda: UNKNOWN))
    return only(Program(CUDA_CORE, arguments, arguments.get(0, "code"), None, tuple(words)))


_CORE_OPTIONS = {"std": "-std=", "define_macro": "-D", "undefine_macro": "-U", "include_path": "-I"}
_CORE_OPTIONS |= {"pre_include": "--pre-include="}


def _core_words(prefix: str, value: object) -> Options:
    start = Str.of(prefix).text
    if isinstance(value, Str):
        return only(Items((Lazy.of(Str(start + value.text)),)))
    if not isinstance(value, Items) or value.rest:
        return UNKNOWN
    parts = [sole(each.get()) for each in value.items]
    if prefix == "-D" and not value.is_list and len(parts) == 2:  # A name and its value.
        if all(isinstance(each, Str) for each in parts):
            return _core_words(prefix, Str(parts[0].text + Str.of("=").text + parts[1].text))
    words = [sole(_core_words(prefix, each)) for each in parts]
    return only(sum(words, Items())) if all(isinstance(w, Items) for w in words) else UNKNOWN


MAKERS: dict[str, Model] = {
    "cupy.RawKernel": _raw_kernel,
    "cupy.RawModule": _raw_module,
    "cuml.common.kernel_utils.cuda_kernel_factory": _cuml_kernel,
    "pycuda.compiler.SourceModule": _source_module,
    "pycuda.compiler.DynamicSourceModule": _source_module,
    "pycuda.driver.module_from_file": lambda a: only(Program(PYCUDA, a, path=a.get(0))),
    "pyopencl.Program": _opencl_program,
    "pyopencl.Kernel": lambda arguments: looked_up(arguments.options(0), arguments, 1),
    "cuda.core.Program": _core_program,
}
MODELS: dict[str, Model] = MAKERS | {
    name: partial(lambda maker, given: only(Made(maker, given)), name)
    for name in (QUEUE, "cuda.core.ProgramOptions", "cuda.core.LaunchConfig")
}
