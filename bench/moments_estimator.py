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
    def setup(self, context: SetupContext) -> None:
        design.kerdock_signs(design.padded_dimension(context.width))  # The same for every network.

    def predict(self, mlp: MLP, budget: int) -> Array:
        # Not the harness's own seed, so that a run outside it can use the same points.
        return self.method(budget).run(mlp.weights, 0, METERED).mean

    def method(self, budget: int) -> Method:
        return Method(budget=budget)


class Kerdock(Default):
    def method(self, budget: int) -> Method:
        return Method("kerdock")


class Trajectory(Default):
    table = load_table()

    def method(self, budget: int) -> Method:
        return Method("trajectory", table=self.table)
