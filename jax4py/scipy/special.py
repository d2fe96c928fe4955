"""Special functions, under SciPy's names."""

from jax4py.errors import missing_names
from jax4py.lax import erf
from jax4py.lax import erf_inv as erfinv
from jax4py.nn import logsumexp
from jax4py.nn import sigmoid as expit

__all__ = ["erf", "erfinv", "expit", "logsumexp"]
__getattr__ = missing_names(__name__)
