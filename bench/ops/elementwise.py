"""Operations on each element."""

from ops.table import NUMBERS, Op, add

add(Op("elementwise", "add", "wf_add(x, y)", "x + y", "x + y", operands="values(), values()"))
