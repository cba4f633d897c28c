"""How kernels are compiled.

Numba would optimise each helper and make machine code of it, and then do so again in every caller.
Here a helper is only translated, and LLVM's work is done once, on the kernel as a whole.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin

from evohull.garbage import collection_paused
from evohull.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting on array arguments, and no allocation.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """An entry point from Python. It releases the GIL, and works in buffers that it is given."""
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A function for kernels to call. Called from Python, it runs as plain Python."""
    return _registered(function, is_inlined=False)


def inline(function: Function) -> Function:
    """A helper that is small or hot enough to be copied into its callers."""
    return _registered(function, is_inlined=True)


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that is written in LLVM's own terms."""
    return cast(Callable[..., Any], intrinsic(definition))


def _registered(function: Function, is_inlined: bool) -> Function:
    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        flags = cpu_target.options.parse_as_flags(_Flags(), _OPTIONS)
        flags.no_compile = flags.no_cpython_wrapper = True
        flags.forceinline = is_inlined
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _HelperLibrary(cpu_target.target_context.codegen(), function.__name__)
        return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, arguments: Any, _keywords: Any) -> Any:
            return translated(tuple(map(_plainest, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = translated(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def _plainest(kind: Any) -> Any:
    """So that a constant or a narrow integer needs no translation of its own."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _Flags(compiler.Flags):  # type: ignore[misc]
    """Numba compares flags for every index that it translates, and its own way is slow."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, compiler.Flags) and bool(self._values == other._values)


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Helpers become private, so that LLVM may drop the many arguments that they do not use."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.flags = _Flags(self.state.flags)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        with collection_paused():
            return super().compile_extra(function)
