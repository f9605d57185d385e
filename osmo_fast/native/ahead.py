"""Compiling entries ahead of time, into object code that needs no Python."""

from collections.abc import Callable, Mapping
from typing import Any

import numba
from llvmlite import binding

from osmo_fast.native.jit import Entry, routine


def afresh(function: Entry[Any]) -> Any:
    """For an exported function to call. An entry that comes from the cache has no IR."""
    return routine(function.dispatcher.py_func)


def object_code(exported: Mapping[str, tuple[Callable[..., Any], Any]], cpus: Mapping[str, str]) -> dict[str, bytes]:
    """Compile functions with their C signatures for each variant's processor, as `osmo_NAME_VARIANT`."""
    functions = {name: numba.cfunc(signature, error_model="numpy")(own) for name, (own, signature) in exported.items()}
    return {variant: _linked(functions, variant, cpu) for variant, cpu in cpus.items()}


def _linked(functions: dict[str, Any], variant: str, cpu: str) -> bytes:
    module, *others = (binding.parse_assembly(function.inspect_llvm()) for function in functions.values())
    for other in others:
        module.link_in(other)
    public = {function.native_name: f"osmo_{name}_{variant}" for name, function in functions.items()}
    for value in (*module.functions, *module.global_variables):
        if value.name in public:
            value.name, value.visibility = public[value.name], "hidden"
        elif not value.is_declaration:
            value.linkage = "internal"
    machine = binding.Target.from_default_triple().create_target_machine(cpu, opt=3, reloc="pic", codemodel="default")
    builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))
