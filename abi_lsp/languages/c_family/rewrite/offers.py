"""The fixes for the C family, by rule."""

from abi_lsp.languages.c_family.rewrite import (
    builtin_types,
    class_members,
    field_order,
    parameter_order,
    parameter_passing,
    pinning,
    this_capture,
)
from abi_lsp.languages.rewriting import FieldReordering, Rewrites

_REORDERING = FieldReordering(field_order.reordered, field_order.template_obstacle)
REWRITES = Rewrites(
    {
        "forbidden-kernel-type": builtin_types.allowed_type,
        "host-device-layout": builtin_types.plain_double,
        "misplaced-param": parameter_order.move_first,
        "nontrivial-param": class_members.default_destructor,
        "nvcc-layout-hazard": class_members.remove_overlap,
        "padding": lambda finding, context: (
            *_REORDERING.on_finding(finding, context),
            *parameter_order.remove_reported_padding(finding, context),
        ),
        "param-local-copy": parameter_passing.grid_constant,
        "platform-layout": builtin_types.fixed_width,
        "reference-param": parameter_passing.by_value,
        "register-budget": parameter_order.fit_budget,
        "stack-spill": parameter_order.fit_budget,
        "this-capture": this_capture.capture_object,
    },
    (_REORDERING.on_record, field_order.explicit_padding, pinning.pin_layout),
    (parameter_order.remove_padding,),
)
