"""Constants of libclang's `Index.h`, which never change their values."""

from typing import Final


class CursorKind:
    UNEXPOSED_DECL: Final = 1
    STRUCT: Final = 2
    UNION: Final = 3
    CLASS: Final = 4
    ENUM: Final = 5
    FIELD: Final = 6
    ENUM_CONSTANT: Final = 7
    FUNCTION: Final = 8
    VARIABLE: Final = 9
    PARAMETER: Final = 10
    TYPEDEF: Final = 20
    METHOD: Final = 21
    NAMESPACE: Final = 22
    LINKAGE_SPEC: Final = 23
    CONSTRUCTOR: Final = 24
    DESTRUCTOR: Final = 25
    CONVERSION: Final = 26
    FUNCTION_TEMPLATE: Final = 30
    CLASS_TEMPLATE: Final = 31
    PARTIAL_SPECIALIZATION: Final = 32
    USING: Final = 35
    TYPE_ALIAS: Final = 36
    TYPE_REF: Final = 43
    BASE: Final = 44
    TEMPLATE_REF: Final = 45
    NAMESPACE_REF: Final = 46
    FIELD_REF: Final = 47
    LABEL_REF: Final = 48
    OVERLOADED_REF: Final = 49
    VARIABLE_REF: Final = 50
    IMPLICIT: Final = 100
    DECL_REF: Final = 101
    MEMBER_REF: Final = 102
    CALL: Final = 103
    INTEGER: Final = 106
    STRING: Final = 109
    CHARACTER: Final = 110
    PARENTHESES: Final = 111
    UNARY: Final = 112
    SUBSCRIPT: Final = 113
    BINARY: Final = 114
    COMPOUND_ASSIGNMENT: Final = 115
    CONDITIONAL: Final = 116
    COMPOUND_LITERAL: Final = 118
    INITIALIZER_LIST: Final = 119
    GENERIC_SELECTION: Final = 122
    GNU_NULL: Final = 123
    CONST_CAST: Final = 127
    FUNCTIONAL_CAST: Final = 128
    TYPE_ID: Final = 129
    BOOLEAN: Final = 130
    NULL_POINTER: Final = 131
    THIS: Final = 132
    THROW: Final = 133
    NEW: Final = 134
    SIZE_OF: Final = 136
    PACK_SIZE: Final = 143
    LAMBDA: Final = 144
    CONCEPT_USE: Final = 153
    REQUIRES: Final = 154
    PARENTHESIZED_LIST: Final = 155
    LABEL: Final = 201
    COMPOUND_STATEMENT: Final = 202
    CASE: Final = 203
    DEFAULT: Final = 204
    IF: Final = 205
    SWITCH: Final = 206
    WHILE: Final = 207
    DO: Final = 208
    FOR: Final = 209
    GOTO: Final = 210
    CONTINUE: Final = 212
    BREAK: Final = 213
    RETURN: Final = 214
    ASSEMBLY: Final = 215
    TRY: Final = 224
    RANGE_FOR: Final = 225
    DECLARATION_STATEMENT: Final = 231
    BIT_CAST: Final = 280
    UNIT: Final = 350
    UNEXPOSED_ATTRIBUTE: Final = 400
    CONSTANT_ATTRIBUTE: Final = 412
    DEVICE_ATTRIBUTE: Final = 413
    GLOBAL_ATTRIBUTE: Final = 414
    HOST_ATTRIBUTE: Final = 415
    SHARED_ATTRIBUTE: Final = 416
    ANNOTATION: Final = 406
    PACKED_ATTRIBUTE: Final = 408
    ALIGNED_ATTRIBUTE: Final = 441
    MACRO_DEFINITION: Final = 501
    INCLUSION: Final = 503
    ALIAS_TEMPLATE: Final = 601
    FRIEND: Final = 603


class TypeKind:
    INVALID: Final = 0
    UNEXPOSED: Final = 1
    VOID: Final = 2
    BOOL: Final = 3
    CHAR32: Final = 7
    UINT128: Final = 12
    WCHAR: Final = 15
    INT: Final = 17
    INT128: Final = 20
    FLOAT: Final = 21
    DOUBLE: Final = 22
    LONG_DOUBLE: Final = 23
    NULLPTR: Final = 24
    DEPENDENT: Final = 26
    HALF: Final = 31
    FLOAT16: Final = 32
    COMPLEX: Final = 100
    POINTER: Final = 101
    LVALUE_REFERENCE: Final = 103
    RVALUE_REFERENCE: Final = 104
    RECORD: Final = 105
    ENUM: Final = 106
    TYPEDEF: Final = 107
    FUNCTION_NO_PROTOTYPE: Final = 110
    FUNCTION: Final = 111
    ARRAY: Final = 112
    VECTOR: Final = 113
    INCOMPLETE_ARRAY: Final = 114
    MEMBER_POINTER: Final = 117
    EXT_VECTOR: Final = 176
    ATOMIC: Final = 177


class BinaryOperator:
    MULTIPLY: Final = 3
    DIVIDE: Final = 4
    REMAINDER: Final = 5
    ADD: Final = 6
    SUBTRACT: Final = 7
    SHIFT_RIGHT: Final = 9
    EQUAL: Final = 15
    MASK: Final = 17
    AND: Final = 20
    OR: Final = 21
    ASSIGN: Final = 22
    COMMA: Final = 33


class UnaryOperator:
    ADDRESS: Final = 5
    DEREFERENCE: Final = 6
    MINUS: Final = 8
    COMPLEMENT: Final = 9
    NOT: Final = 10
    EXTENSION: Final = 13


RECORDS = frozenset({CursorKind.STRUCT, CursorKind.UNION, CursorKind.CLASS})
CLASS_TEMPLATES = frozenset({CursorKind.CLASS_TEMPLATE, CursorKind.PARTIAL_SPECIALIZATION})
METHODS = frozenset(
    {CursorKind.METHOD, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION}
)
FUNCTIONS = METHODS | {CursorKind.FUNCTION, CursorKind.FUNCTION_TEMPLATE}
ALIASES = frozenset({CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS, CursorKind.ALIAS_TEMPLATE})
PREPROCESSING = range(500, 504)
DECLARATIONS = frozenset({*range(1, 40), CursorKind.ALIAS_TEMPLATE})
EXPRESSIONS = range(100, 200)
STATEMENTS = range(200, 350)
NAMING = DECLARATIONS | {*range(43, 51), CursorKind.DECL_REF, CursorKind.MEMBER_REF}
# C-style, static, reinterpret, const and functional.
EXPLICIT_CASTS = frozenset({117, 124, 126, 127, 128})
OPAQUE_EFFECTS = frozenset({133, 134, 135, 215})  # `throw`, `new`, `delete` and `asm`.
TEMPLATE_PARAMETERS = range(27, 30)
SCOPES = frozenset({CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL})

REFERENCE_TYPES = frozenset({TypeKind.LVALUE_REFERENCE, TypeKind.RVALUE_REFERENCE})
POINTER_TYPES = REFERENCE_TYPES | {TypeKind.POINTER}
ARRAY_TYPES = frozenset({TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY})
AGGREGATE_TYPES = ARRAY_TYPES | {TypeKind.RECORD}
ANY_ARRAY_TYPES = ARRAY_TYPES | {115, 116}  # With a variable or a dependent length too.
CHARACTER_TYPES = frozenset({4, 5, 13, 14})
FLOATING_TYPES = frozenset({TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.LONG_DOUBLE})
ARITHMETIC_TYPES = range(TypeKind.BOOL, TypeKind.NULLPTR)
SIZE_TYPES = frozenset({10, 11})  # `unsigned long` and `unsigned long long`.
FUNCTION_TYPES = frozenset({TypeKind.FUNCTION, TypeKind.FUNCTION_NO_PROTOTYPE})

PUBLIC, PRIVATE = 1, 3
EXTERNAL_LINKAGE = 4
DEPENDENT_SIZE, UNDEDUCED_SIZE = -3, -6
