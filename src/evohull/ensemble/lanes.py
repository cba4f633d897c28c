"""A network's arithmetic on many values at once, from `start`.

Numba's own loops would not keep the sums in registers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evohull.runtime.compiling import instruction

LANES = 16  # units, in training. A hidden layer has a multiple of this
ROW_LANES = 64  # rows, in prediction: enough that no addition waits for the one before
_FUSED = ["contract"]


def _products_adder(width: int) -> Callable[..., Any]:
    def add(_: Any, out: Any, start: Any, matrix: Any, factors: Any) -> Any:
        """`out += factors @ matrix`, over as many rows as there are factors.

        `out` holds just the lanes, and `start` is that of the matrix's.
        """

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            out, start, matrix, factors = _unpacked(context, builder, signature, arguments)
            own = _lanes(builder, out, start.type(0), width=width)
            total = cgutils.alloca_once_value(builder, builder.load(own, align=4))
            with cgutils.for_range(builder, factors.nitems) as loop:
                row = builder.load(_lanes(builder, matrix, start, loop.index, width), align=4)
                factor = _spread(builder, factors, loop.index, width)
                product = builder.fmul(row, factor, flags=_FUSED)
                builder.store(builder.fadd(builder.load(total), product, flags=_FUSED), total)
            builder.store(builder.load(total), own, align=4)

        return types.void(out, types.int64, matrix, factors), generate

    return instruction(add)


add_products, add_row_products = _products_adder(LANES), _products_adder(ROW_LANES)


@instruction
def add_outer(_: Any, matrix: Any, start: Any, values: Any, factors: Any) -> Any:
    """`matrix += outer(factors, values)`, over as many of its rows as there are factors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, start, values, factors = _unpacked(context, builder, signature, arguments)
        own = builder.load(_lanes(builder, values, start), align=4)
        with cgutils.for_range(builder, factors.nitems) as loop:
            row = _lanes(builder, matrix, start, loop.index)
            product = builder.fmul(own, _spread(builder, factors, loop.index), flags=_FUSED)
            total = builder.fadd(builder.load(row, align=4), product, flags=_FUSED)
            builder.store(total, row, align=4)

    return types.void(matrix, types.int64, values, factors), generate


@instruction
def dot(_: Any, first: Any, second: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *arrays, start = _unpacked(context, builder, signature, arguments)
        product = builder.fmul(*(builder.load(_lanes(builder, a, start), align=4) for a in arrays))
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), product.type])
        add_up = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32"
        )
        return builder.call(add_up, [ir.FloatType()(0), product], fastmath=["reassoc"])

    return types.float32(first, second, types.int64), generate


def _unpacked(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _lanes(builder: Any, array: Any, start: Any, row: Any = None, width: int = LANES) -> Any:
    if row is not None:
        start = builder.add(start, builder.mul(row, builder.extract_value(array.shape, 1)))
    vector = ir.VectorType(ir.FloatType(), width)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _spread(builder: Any, array: Any, place: Any, width: int = LANES) -> Any:
    """One value, in every lane."""
    value, index = builder.load(builder.gep(array.data, [place])), ir.IntType(32)
    one = builder.insert_element(ir.VectorType(value.type, width)(None), value, index(0))
    return builder.shuffle_vector(one, one, ir.VectorType(index, width)(None))
