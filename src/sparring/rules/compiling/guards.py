"""What is compiled into rules beside Numba's bounds checks: no wrapping, and no endless loop.

Either raises, like any other failure of a rule, and `referee` then finds the line.
"""

import operator
import sys
from copy import copy
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.errors import LoweringError
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from sparring.native.linking import HelperCompiler

LOOP_SECONDS = 2  # a loop that goes on for longer, within one call of a rule, is taken as endless
_ROUNDS_UNTIMED = 1024  # between looks at the clock; a loop known to be shorter has no guard at all
_CLOCK = "_time64" if sys.platform == "win32" else "time"  # of the C library, in whole seconds
_STORES = (ir.SetAttr, ir.SetItem, ir.StaticSetItem)
_ARITHMETIC = (operator.add, operator.sub, operator.mul)


class _GuardedLower(Lower):  # type: ignore[misc]
    context: Any

    def pre_lower(self) -> None:
        super().pre_lower()
        loops = compute_cfg_from_blocks(self.blocks).loops().values()
        self._repeats = {
            id(self.blocks[label].terminator)
            for loop in loops
            for label in loop.body
            if loop.header in self.blocks[label].terminator.get_targets()
        }
        self._plain_context, self._checking_context = self.context, copy(self.context)
        self._checking_context.cast = self._checked_cast

    def lower_inst(self, inst: Any) -> Any:
        if id(inst) in self._repeats:
            self._count_round()
        if isinstance(inst, ir.Assign) and self._is_narrow_array_arithmetic(inst):
            self._check_in_full_width(inst.value, self.typeof(inst.target.name))
        # Elsewhere a cast is one that the rule asks for, as in np.int32(hash), and may wrap.
        storing = isinstance(inst, _STORES)
        self.context = self._checking_context if storing else self._plain_context
        try:
            if isinstance(inst, ir.SetAttr) and self._assigns_an_array(inst):
                return self._fill_field(inst)
            return super().lower_inst(inst)
        except (AssertionError, TypeError) as error:  # which say neither where nor why
            raise LoweringError("Numba cannot compile this statement.", inst.loc) from error
        finally:
            self.context = self._plain_context

    def _assigns_an_array(self, assignment: Any) -> bool:
        record = self.typeof(assignment.target.name)
        is_field = isinstance(record, types.Record)
        return is_field and isinstance(record.typeof(assignment.attr), types.NestedArray)

    def _fill_field(self, assignment: Any) -> None:
        """As `state.field[:] = value`. Numba would copy raw bytes, whatever their type."""
        context, name = self.context, assignment.attr
        record, value = self.typeof(assignment.target.name), self.typeof(assignment.value.name)
        read = context.get_getattr(record, name)
        field = read(context, self.builder, record, self.loadvar(assignment.target.name), name)
        signature = types.none(record.typeof(name), types.slice2_type, value)
        everything = context.get_constant_generic(self.builder, types.slice2_type, slice(None))
        operands = field, everything, self.loadvar(assignment.value.name)
        context.get_function(operator.setitem, signature)(self.builder, operands)

    def _checked_cast(self, builder: Any, value: Any, source: Any, target: Any) -> Any:
        cast = self._plain_context.cast
        result = cast(builder, value, source, target)
        is_number = isinstance(source, types.Integer | types.Float)
        if builder is self.builder and is_number and _is_narrow(target) and source != target:
            before = cast(builder, value, source, types.int64)
            after = cast(builder, result, target, types.int64)
            self._raise_if(builder.icmp_signed("!=", before, after), OverflowError)
        return result

    def _is_narrow_array_arithmetic(self, assignment: Any) -> bool:
        kind = self.typeof(assignment.target.name)
        computed = getattr(assignment.value, "op", None) in ("inplace_binop", "arrayexpr")
        return computed and isinstance(kind, types.Array) and _is_narrow(kind.dtype)

    def _check_in_full_width(self, expression: Any, kind: Any) -> None:
        """Arithmetic on narrow arrays stays in their width, so it has no cast to check."""
        wide, least, most = kind.copy(dtype=types.int64), kind.dtype.minval, kind.dtype.maxval
        if expression.op == "arrayexpr":
            widened = ir.Expr("arrayexpr", expression.loc, expr=expression.expr, ty=wide)
            exact = self.lower_expr(wide, widened)
        elif (apply := expression.immutable_fn) in _ARITHMETIC:
            wide = types.Array(types.int64, kind.ndim, "A")
            operands = expression.lhs.name, expression.rhs.name
            exact = self._call(
                lambda left, right: apply(left.astype(np.int64), right).astype(np.int64),
                wide(*map(self.typeof, operands)),
                *map(self.loadvar, operands),
            )
        else:
            return
        outside = self._call(
            lambda values: ((values < least) | (values > most)).any(), types.boolean(wide), exact
        )
        self.decref(wide, exact)
        self._raise_if(outside, OverflowError)

    def _call(self, function: Any, signature: Any, *arguments: Any) -> Any:
        return self.context.compile_internal(self.builder, function, signature, arguments)

    def _count_round(self) -> None:
        builder, integer = self.builder, cgutils.intp_t
        rounds = self._add_to(self._new_counter(), integer(1))
        long = builder.icmp_signed(">=", rounds, integer(_ROUNDS_UNTIMED))
        with cgutils.if_unlikely(builder, long):
            since = builder.urem(rounds, integer(_ROUNDS_UNTIMED))
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, since)):
                self._read_clock()

    def _read_clock(self) -> None:
        """Counts the different seconds that it sees, so a machine that slept is not taken in."""
        builder, integer = self.builder, cgutils.intp_t
        clock = cgutils.get_or_insert_function(
            builder.module, llvm.FunctionType(integer, [cgutils.voidptr_t]), _CLOCK
        )
        now, last = builder.call(clock, [cgutils.voidptr_t(None)]), self._new_counter()
        changed = builder.zext(builder.icmp_signed("!=", now, builder.load(last)), integer)
        builder.store(now, last)
        seconds = self._add_to(self._new_counter(), changed)
        self._raise_if(builder.icmp_signed(">", seconds, integer(LOOP_SECONDS + 1)), TimeoutError)

    def _new_counter(self) -> Any:
        """At 0 when the function starts."""
        return cgutils.alloca_once(self.builder, cgutils.intp_t)

    def _add_to(self, counter: Any, amount: Any) -> Any:
        total = self.builder.add(self.builder.load(counter), amount, flags=["nsw"])
        self.builder.store(total, counter)
        return total

    def _raise_if(self, condition: Any, error: type[Exception]) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.return_exception(error)


def _is_narrow(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and kind.bitwidth < 64


@register_pass(mutates_CFG=True, analysis_only=False)
class _GuardedLowering(NativeLowering):  # type: ignore[misc]
    _name = "guarded_lowering"
    lowering_class = _GuardedLower


class GuardedCompiler(HelperCompiler):
    """A `pipeline_class` for `numba.njit`."""

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_GuardedLowering if step is NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


# What the cache's names must follow, since a digest does not look inside a class.
# Not what Python adds to it, whose text holds addresses and so differs in each process.
GUARDS = [method for name, method in vars(_GuardedLower).items() if not name.startswith("__")]
