"""Numerical routines on rescaled arrays, and the argument checks that every layer uses.

Every activation matrix in this subpackage has shape (n_units, n_samples).
"""
