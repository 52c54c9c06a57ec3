"""What the R package calls: one function from bytes to bytes, under reticulate and rpy2 alike.

Their own converters turn R's NA into ordinary values, so nothing but bytes crosses either.
"""

from .server import handle

__all__ = ["handle"]
