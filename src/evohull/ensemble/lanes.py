"""A network's arithmetic on a whole row of values at once.

Numba's own loops would not keep the sums in registers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evohull.runtime.compiling import instruction

LANES = 32  # in training: the units of the hidden layer
ROW_LANES = 64  # in prediction: enough rows that no addition waits for the one before
_FUSED = ["contract"]


def _products_adder(width: int) -> Callable[..., Any]:
    def add(_: Any, out: Any, matrix: Any, factors: Any) -> Any:
        """`out += factors @ matrix`, over as many of its rows as there are factors."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            out, matrix, factors = _arrays(context, builder, signature, arguments)
            own = _row(builder, out, width)
            total = cgutils.alloca_once_value(builder, builder.load(own, align=4))
            with cgutils.for_range(builder, factors.nitems) as loop:
                row = builder.load(_row(builder, matrix, width, loop.index), align=4)
                factor = _spread(builder, factors, loop.index, width)
                product = builder.fmul(row, factor, flags=_FUSED)
                builder.store(builder.fadd(builder.load(total), product, flags=_FUSED), total)
            builder.store(builder.load(total), own, align=4)

        return types.void(out, matrix, factors), generate

    return instruction(add)


add_products, add_row_products = _products_adder(LANES), _products_adder(ROW_LANES)


@instruction
def add_outer(_: Any, matrix: Any, values: Any, factors: Any) -> Any:
    """`matrix += outer(factors, values)`, over as many of its rows as there are factors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, values, factors = _arrays(context, builder, signature, arguments)
        own = builder.load(_row(builder, values, LANES), align=4)
        with cgutils.for_range(builder, factors.nitems) as loop:
            row = _row(builder, matrix, LANES, loop.index)
            product = builder.fmul(own, _spread(builder, factors, loop.index, LANES), flags=_FUSED)
            total = builder.fadd(builder.load(row, align=4), product, flags=_FUSED)
            builder.store(total, row, align=4)

    return types.void(matrix, values, factors), generate


@instruction
def dot(_: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = _arrays(context, builder, signature, arguments)
        product = builder.fmul(*(builder.load(_row(builder, a, LANES), align=4) for a in arrays))
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), product.type])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [ir.FloatType()(0), product], fastmath=["reassoc"])

    return types.float32(first, second), generate


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args, arguments, strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


def _row(builder: Any, array: Any, width: int, place: Any = None) -> Any:
    """A pointer into an array whose rows have that width."""
    first = builder.bitcast(array.data, ir.VectorType(ir.FloatType(), width).as_pointer())
    return first if place is None else builder.gep(first, [place])


def _spread(builder: Any, array: Any, place: Any, width: int) -> Any:
    """One value, in every lane."""
    value, index = builder.load(builder.gep(array.data, [place])), ir.IntType(32)
    one = builder.insert_element(ir.VectorType(value.type, width)(None), value, index(0))
    return builder.shuffle_vector(one, one, ir.VectorType(index, width)(None))
