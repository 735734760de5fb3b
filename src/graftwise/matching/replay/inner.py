"""How the parts of the event loop are compiled."""

from graftwise._kernels import kernel

# For a kernel that makes no array and that only kernels call: Python must not. Counting references,
# and the wrappers for other callers, would take most of the time that it needs to compile.
inner = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
