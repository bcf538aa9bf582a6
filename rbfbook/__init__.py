"""Small, accurate radial basis function networks, and two papers on evolving them."""

from ._version import __version__
from .baselines import KMeansRBFRegressor, OLSRBFRegressor
from .islands.cluster import mpi_islands
from .network import RBFNetwork
from .niche.credit import niche_credit
from .niche.evolution import NicheGARegressor
from .pefsfa.estimator import PEFSFARegressor
from .regressor import RBFRegressor
from .studies.effects import paired_effect
from .studies.runner import run_study

__all__ = [
    "KMeansRBFRegressor",
    "NicheGARegressor",
    "OLSRBFRegressor",
    "PEFSFARegressor",
    "RBFNetwork",
    "RBFRegressor",
    "__version__",
    "mpi_islands",
    "niche_credit",
    "paired_effect",
    "run_study",
]
