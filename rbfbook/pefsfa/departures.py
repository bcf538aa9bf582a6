"""Our optional changes to the paper's algorithm. ``departures=`` enables each separately."""

from typing import NamedTuple


class Departure(NamedTuple):
    """What the paper's algorithm does, what we do instead, and why."""

    literal: str
    ours: str
    reason: str


DEPARTURES = {
    "ranked_information": Departure(
        literal="Each feature's mutual information is divided by the maximum",
        ours="It is scaled by rank, in steps of 0.1",
        reason="One strong feature can exclude the other true ones from every mask",
    ),
    "no_repeats": Departure(
        literal="Duplicate individuals are removed at migration",
        ours="They are removed in every generation",
        reason="Duplicates fill the population",
    ),
    "search_everywhere": Departure(
        literal="Local search is a mutation on the islands for parameters and exchange",
        ours="It is a mutation on every island",
        reason="A network with a new mask cannot compete until its centres are retuned",
    ),
    "marginal_likelihood": Departure(
        literal="Local search minimises the squared error, and the final weights have no ridge",
        ours="Both maximise the marginal likelihood",
        reason="With noise, a narrow unit moves between the samples and gets a huge weight",
    ),
    "mean_coordinates": Departure(
        literal="A centre's coordinate on a new feature is random",
        ours="It is that feature's mean, weighted by the neuron's activation",
        reason="A random coordinate moves the neuron away from the samples that it fitted",
    ),
}
# Those that lower the error on some problem of rbfbook.replication.departures
DEFAULT_DEPARTURES = (
    "marginal_likelihood",
    "no_repeats",
    "ranked_information",
    "search_everywhere",
)
