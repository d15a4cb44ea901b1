"""Tuned primitives. Each docstring gives the plain NumPy equivalent, which a test compares it with.

numba, thread pools, block sizes and rounding bounds appear only in this package.
"""
