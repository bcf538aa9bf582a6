"""The base class of the estimators that return a Pareto front of networks."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..network import RBFNetwork
from .estimator import BaseRBFRegressor


class FrontRegressor(BaseRBFRegressor):
    """An estimator that fits one network for each of several sizes."""

    front_: pd.DataFrame

    def select(self, n_units: int) -> Self:
        """Set ``network_`` to another network of ``front_``.

        Parameters
        ----------
        n_units : int
            The size of that network.

        Returns
        -------
        self
        """
        check_is_fitted(self, "front_")
        sizes = self.front_["n_units"].tolist()
        if n_units not in sizes:
            raise ValueError(
                f"front_ has no network of {n_units!r} units. Pass n_units from {sizes}."
            )
        self.network_ = self.front_["network"].iloc[sizes.index(n_units)]
        return self


def make_front_frame(networks: Sequence[RBFNetwork], **errors: Any) -> pd.DataFrame:
    """Build ``front_``: one row per network, and one column per keyword in ``errors``."""
    columns = {
        "n_units": [network.n_units for network in networks],
        **errors,
        "features": [network.features for network in networks],
        "network": networks,
    }
    return pd.DataFrame(columns)
