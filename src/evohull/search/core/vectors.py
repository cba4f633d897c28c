"""The machine instructions that Numba has no words for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evohull.runtime.compiling import instruction

BLOCK = 8  # words that one vector step covers; LLVM splits it where registers are narrower
_VECTOR = ir.VectorType(ir.IntType(64), BLOCK)


@instruction
def select_block(_: Any, bits: Any, out: Any, question: Any, then: Any, otherwise: Any) -> Any:
    """At four aligned offsets into `bits`: out = then where question is set, else otherwise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        if context.enable_boundscheck:
            for offset in arguments[1:]:
                last = builder.add(offset, offset.type(BLOCK - 1))
                cgutils.do_boundscheck(context, builder, last, array.nitems)
        target, *sources = (
            builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())
            for offset in arguments[1:]
        )
        asked, yes, no = (builder.load(source, align=8) for source in sources)
        builder.store(builder.xor(no, builder.and_(asked, builder.xor(yes, no))), target, align=8)

    return types.void(bits, types.int64, types.int64, types.int64, types.int64), generate


@instruction
def count_ones(_: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint64(types.uint64), generate


@instruction
def lowest_one(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@instruction
def pick(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`, with no branch, for a condition that has no pattern."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate
