"""Pieces of kernels, which are never called from Python.

Numba would optimise each piece and turn it into machine code, and then do both again in every caller.
A part stays in LLVM's own form until a kernel takes it in.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from selftaught.solvers.jit import FAST_MATH, watch

watch(globals())


class _Unfinished(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """The kernel's library does this."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compiled(function: Callable[..., Any], inline: bool, kinds: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.forceinline, flags.fastmath, flags.error_model = inline, FAST_MATH, "numpy"
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Unfinished(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, library)


def _declare(function: Any, compiled_for: Callable[[tuple[Any, ...]], Any]) -> Any:
    watch(function.__globals__)

    class Call(AbstractTemplate):
        key = function

        def generic(self, kinds: tuple[Any, ...], _: Any) -> Any:
            return compiled_for(tuple(map(types.unliteral, kinds))).signature

    infer_global(function, types.Function(Call))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = compiled_for(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    function.compiled_for = compiled_for
    return function


def part(function: Callable[..., Any]) -> Any:
    """Copied into each of its callers."""
    return _declare(function, cache(partial(_compiled, function, True)))


def side_part(function: Callable[..., Any]) -> Any:
    """Off the hottest path, so one copy may serve all its callers."""
    return _declare(function, cache(partial(_compiled, function, False)))


def method(function: Callable[..., Any]) -> Any:
    """Stands for the method of this name of its first argument, a named tuple whose methods are parts."""

    def compiled_for(kinds: tuple[Any, ...]) -> Any:
        return getattr(kinds[0].instance_class, function.__name__).compiled_for(kinds)

    return _declare(function, compiled_for)
