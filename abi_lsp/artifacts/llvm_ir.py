"""Reads the signatures of the functions that textual LLVM IR defines."""

import re
from collections.abc import Callable
from functools import partial

from abi_lsp.artifacts.model import ArtifactError, Form, Function, LlvmValue, Module, Value
from abi_lsp.artifacts.producers import clang_named_in
from gpu_abi.model import ir

_NAME = r'(?:"[^"\n]*+"|[-\w$.]++)'
_TOKEN = re.compile(rf"\.\.\.|<\{{|\}}>|[%@]?{_NAME}|\S")
_TYPE_START = re.compile(r"i\d+$|(?:ptr|void|half|bfloat|float|double|\w*fp\d+|target)$|[%<{[]")
_FLOAT_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}
_KERNEL_CONVENTIONS = ("amdgpu_kernel", "ptx_kernel", "spir_kernel")
_CONVENTIONS = (*_KERNEL_CONVENTIONS, "spir_func", "ptx_device", "amdgpu_gfx", "fastcc", "coldcc")
_IN_MEMORY = ("byval", "byref", "sret")

# Before LLVM 15 a pointer names what it points to, which may be the struct that is being read.
# So a type is built only once it is known not to be followed by a star.
_LazyType = Callable[[], ir.Type]


def read_llvm_ir(text: str) -> Module:
    triple = re.search(r'^target triple = "([^"\n]*)"', text, re.MULTILINE)
    heads = re.findall(r"^define (.*)", text, re.MULTILINE)
    groups = set(re.findall(r"^attributes (#\d+) = \{.*\}", text, re.MULTILINE))
    is_whole = len(heads) <= text.count("\n}") and all(
        groups.issuperset(re.findall(r"(?<= )#\d+(?= )", head)) for head in heads
    )
    if not triple or not is_whole:
        raise ArtifactError("the LLVM IR is cut short, or has no `target triple`")
    types = _Types(text)
    # Before LLVM 20, NVPTX lists its kernels in metadata.
    annotated = set(re.findall(rf'@({_NAME}), !"kernel", i32 1', text))
    try:
        functions = tuple(_Line(head, types).function(annotated) for head in heads)
    except (IndexError, KeyError, ValueError, RecursionError) as error:
        raise ArtifactError("the LLVM IR is damaged: a signature cannot be read") from error
    target = triple[1]
    if target.startswith(("amdgcn", "nvptx64")):
        processor = re.search(r'"target-cpu"="((?:gfx|sm_)[-\w]+)"', text)
        target = processor[1] if processor else target.partition("-")[0]
    elif target == "spirv-unknown-unknown":  # As LDC calls it.
        target = f"spirv{types.pointer(0).size * 8}"
    return Module(Form.LLVM_IR, target, functions, clang_named_in(text))


class _Types:
    """A module's named structs, and the sizes that its data layout gives."""

    def __init__(self, text: str) -> None:
        self._bodies = dict(re.findall(rf"^(%{_NAME}) = type (.*)", text, re.MULTILINE))
        self._structs: dict[str, ir.Type] = {}
        found = re.search(r'^target datalayout = "(.*)"', text, re.MULTILINE)
        layout = found[1] if found else ""
        pointers = re.findall(r"-p(\d{0,9}):(\d{1,4})", layout)
        self._pointer_sizes = {int(space or 0): int(bits) // 8 for space, bits in pointers}
        integers = re.findall(r"-i\d+:(\d{1,4})", layout)
        self._integer_align = max([8, *(int(bits) // 8 for bits in integers)])

    def named(self, name: str) -> ir.Type:
        if name not in self._structs:
            body = _Line(self._bodies[name], self).type()()
            if not isinstance(body, ir.Struct):
                raise ValueError(name)
            self._structs[name] = ir.Struct(
                name, body.size, body.align, body.elements, body.is_packed
            )
        return self._structs[name]

    def pointer(self, space: int) -> ir.Type:
        sizes = self._pointer_sizes
        return ir.pointer(space, sizes.get(space) or sizes.get(0) or 8)

    def scalar(self, name: str) -> ir.Type:
        if name.startswith("i"):
            return ir.integer(max(1, int(name[1:])), self._integer_align)
        return ir.floating(name, _FLOAT_SIZES.get(name, 16))

    def opaque(self, text: str) -> ir.Type:
        size = self.pointer(0).size
        return ir.Scalar(text, size, size, size * 8)


class _Line:
    """Parses one line, from left to right."""

    def __init__(self, text: str, types: _Types) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]
        self._types = types

    def function(self, annotated_kernels: set[str]) -> Function:
        words = []
        while not _TYPE_START.match(self._tokens[-1]):
            words.append(self._tokens.pop())
            self._parenthesised()
        returned, name = self.type()(), self._tokens.pop()
        extension = next((word for word in words if word in ("signext", "zeroext")), "")
        result = None if returned.text == "void" else Value(llvm=LlvmValue(returned, extension))
        convention = next((word for word in words if word in _CONVENTIONS), "")
        convention = "ptx_kernel" if name[1:] in annotated_kernels else convention
        self._expect("(")
        parameters, is_variadic = [], False
        while not self._takes(")"):
            if self._takes("..."):
                is_variadic = True
            elif parameter := self._parameter():
                parameters.append(Value(llvm=parameter))
            self._takes(",")
        symbol = re.sub(rb"\\(\w\w)", lambda code: bytes([int(code[1], 16)]), name[1:].encode())
        return Function(
            symbol.decode(errors="replace").strip('"').removeprefix("\x01"),
            convention in _KERNEL_CONVENTIONS,
            tuple(parameters),
            result,
            "internal" in words or "private" in words,
            convention,
            is_variadic,
        )

    def type(self) -> _LazyType:
        made = self._type_without_stars()
        while self._tokens and self._tokens[-1] in ("*", "addrspace", "("):
            self._parenthesised()  # A function type's parameters.
            made = partial(self._types.pointer, self._address_space())
            self._expect("*")
        return made

    def _parameter(self) -> LlvmValue | None:
        """Returns None for one of the runtime's, which a back end appended to preload it."""
        value, align, is_hidden = LlvmValue(self.type()()), None, False
        while self._tokens[-1] not in (",", ")"):
            word = self._tokens.pop()
            is_hidden |= word == '"amdgpu-hidden-argument"'
            if word in _IN_MEMORY:
                self._expect("(")
                value = value._replace(attribute=word, pointee=self.type()())
                self._expect(")")
            elif word in ("signext", "zeroext"):
                value = value._replace(attribute=word)
            elif word == "align":
                align = int(self._tokens.pop())
            else:
                self._parenthesised()
        return None if is_hidden else value._replace(align=align if value.pointee else None)

    def _type_without_stars(self) -> _LazyType:
        token, types = self._tokens.pop(), self._types
        if token in ("{", "<{"):
            elements = []
            while not self._takes("}>" if token == "<{" else "}"):
                elements.append(self.type())
                self._takes(",")
            return lambda: ir.struct(tuple(each() for each in elements), is_packed=token == "<{")
        if token in ("[", "<"):
            count = int(self._tokens.pop())
            self._expect("x")
            element = self.type()
            self._expect("]" if token == "[" else ">")
            return lambda: (ir.array if token == "[" else _vector)(element(), count)
        if token == "ptr":
            return partial(types.pointer, self._address_space())
        if token == "target":
            return partial(types.opaque, "target" + self._parenthesised().replace(",", ", "))
        if not _TYPE_START.match(token):
            raise ValueError(token)
        return partial(types.named if token.startswith("%") else types.scalar, token)

    def _address_space(self) -> int:
        return int(self._parenthesised()[1:-1]) if self._takes("addrspace") else 0

    def _parenthesised(self) -> str:
        """Takes a group in parentheses, if one comes next."""
        taken: list[str] = []
        depth = 0
        while depth or (not taken and self._tokens[-1] == "("):
            taken.append(self._tokens.pop())
            depth += (taken[-1] == "(") - (taken[-1] == ")")
        return "".join(taken)

    def _takes(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            raise ValueError(token)


def _vector(element: ir.Type, count: int) -> ir.Type:
    if not isinstance(element, ir.Scalar):
        raise ValueError(element.text)
    return ir.vector(element, count)
