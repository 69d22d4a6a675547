"""Helpers for searching graphs."""

import numpy as np
from scipy.sparse import csr_matrix

from .arrays import Array


def multigraph(sources: Array, targets: Array, costs: Array, count: int) -> csr_matrix:
    """For scipy's searches. Its own constructors would sum two edges between the same nodes."""
    order, firsts = np.argsort(sources, kind="stable"), np.r_[0, np.cumsum(np.bincount(sources, minlength=count))]
    return csr_matrix((costs[order], targets[order].astype(np.int32), firsts.astype(np.int32)), (count, count))
