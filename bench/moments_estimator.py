"""Hands tallygate's estimators to whestbench's harness: `whest run --estimator FILE --class NAME`.

There is no estimator code here, only the harness's metered array library as a backend.
"""

import warnings

import flopscope
import flopscope.numpy as metered
from whestbench import MLP, BaseEstimator, SetupContext

from tallygate.model.moments import Method, design, load_table
from tallygate.model.moments.backend import Array, Backend

# It warns of each cdf taken in float64 and each symmetry lost; both are billed, and small.
warnings.filterwarnings("ignore", category=flopscope.errors.FlopscopeWarning)
METERED = Backend(metered, lambda x: flopscope.stats.norm.cdf(x).astype(metered.float32))


class Default(BaseEstimator):
    method = Method()

    def setup(self, context: SetupContext) -> None:
        design.kerdock_signs(design.padded_dimension(context.width))  # The same for every network.

    def predict(self, mlp: MLP, budget: int) -> Array:
        return self.method.run(mlp.weights, mlp.seed, METERED).mean


class Strassen(Default):
    method = Method(strassen=3)


class Plain(Default):
    method = Method("plain")


class Trajectory(Default):
    method = Method("trajectory", table=load_table())


class StateKeyed(Default):
    method = Method("state-keyed", table=load_table())


class MonteCarlo(Default):
    """As many FLOPs as the default spends at 256 x 32."""

    method = Method("monte-carlo", samples=43_000)
