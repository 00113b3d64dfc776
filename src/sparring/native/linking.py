"""Compiling a helper only as far as its callers need.

Numba makes machine code of each function, and again in every caller that it is linked into. A
helper that Python never calls needs none of its own. It is still optimised: without that first
round, some games' rules run a fifth slower.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    def _finalize_final_module(self) -> None:
        """Its variables are still loaded, since Numba keeps the helper's environment in one."""
        self._finalized = True
        self._get_module_for_linking()  # a copy, made while the functions are still whole
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class HelperCompiler(Compiler):  # type: ignore[misc]
    """A `pipeline_class` for `numba.njit`."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
