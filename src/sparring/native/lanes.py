"""Sixteen float32 as one value, which stays in vector registers. Addresses are not checked."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
LANES_BYTES = 4 * LANES
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(cgutils.int32_t, LANES)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def load_at(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)


def store_at(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=1)


def repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, 1)(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, count)(None))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


def _operation(signature: Any, build: Any) -> Any:
    """An intrinsic of one or two arguments. `build` takes the builder and them."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    def unary(typing: Any, first: Any) -> Any:
        return signature, generate

    def binary(typing: Any, first: Any, second: Any) -> Any:
        return signature, generate

    return intrinsic(unary if len(signature.args) == 1 else binary)


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _total(builder: Any, lanes: Any) -> Any:
    name, zero = "llvm.vector.reduce.fadd.v16f32", _FLOATS.element(0)
    return call_llvm(builder, name, _FLOATS.element, zero, lanes, fastmath=["reassoc"])


def _highest(builder: Any, lanes: Any) -> Any:
    return call_llvm(builder, "llvm.vector.reduce.fmax.v16f32", _FLOATS.element, lanes)


def _store_bytes(builder: Any, address: Any, lanes: Any) -> None:
    whole = builder.fptosi(builder.fadd(lanes, _FLOATS(0.5)), _INTEGERS)
    store_at(builder, address, builder.trunc(whole, ir.VectorType(cgutils.int8_t, LANES)))


_ADDRESS, _PAIR = types.int64, _LANES(_LANES, _LANES)

load = _operation(_LANES(_ADDRESS), lambda builder, at: load_at(builder, at, _FLOATS))
load_int32 = _operation(
    _LANES(_ADDRESS), lambda builder, at: builder.sitofp(load_at(builder, at, _INTEGERS), _FLOATS)
)
store = _operation(types.void(_ADDRESS, _LANES), store_at)
store_bytes = _operation(types.void(_ADDRESS, _LANES), _store_bytes)  # of 0 to 255, rounded
full = _operation(_LANES(types.float32), lambda builder, value: repeated(builder, value, LANES))
maximum = _operation(_PAIR, _larger)  # the second, if either is NaN
total = _operation(types.float32(_LANES), _total)
highest = _operation(types.float32(_LANES), _highest)
_add = _operation(_PAIR, lambda builder, *pair: builder.fadd(*pair, flags=["contract"]))
_multiply = _operation(_PAIR, lambda builder, *pair: builder.fmul(*pair, flags=["contract"]))


def _define(symbol: Any, operation: Any) -> None:
    def choose(first, second):  # type: ignore[no-untyped-def]  # Numba compares the signatures
        return (lambda first, second: operation(first, second)) if first == _LANES else None

    overload(symbol, jit_options={"forceinline": True})(choose)


for _symbol in (operator.add, operator.iadd):
    _define(_symbol, _add)
_define(operator.mul, _multiply)
