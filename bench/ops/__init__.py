"""The cases of op_sweep.py. Importing a family adds its operations to the table."""

from ops import contraction, elementwise, indexing, irregular, layout, order, reduction

__all__ = ["contraction", "elementwise", "indexing", "irregular", "layout", "order", "reduction"]
