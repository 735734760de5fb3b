"""Random networks and the five mutations. `kernel` describes a network's layout."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Ints, Singles
from graftwise.models.pareto.kernel import BIAS, LIMIT, OUT, UNITS

ADD_UNITS, DELETE_UNITS, ADD_LINKS, DELETE_LINKS, PERTURB = range(5)
REACH = 5.0  # of a new weight
LINK_SHARE = 0.3  # the most links added or deleted at once, of those that a network has

# numba keeps a generator of its own, apart from NumPy's; `mutate` seeds it on every call.
# ruff: noqa: NPY002


@kernel
def _new_weight() -> float:
    return REACH * (2 * np.random.random() - 1)


@kernel
def _up_to(most: int) -> int:
    return 1 + int(np.random.random() * most)


@kernel
def _links(unit: Singles) -> int:
    count = 0
    for j in range(len(unit) - 2):
        count += unit[j] != 0
    return count


@kernel
def _change_units(net: Singles, add: bool) -> None:
    width, present = net.shape[1] - 2, 0
    for u in range(UNITS):
        present += net[u, OUT] != 0
    room = UNITS - present if add else present - 1
    wanted = min(_up_to(min(room, 2)), room)
    while wanted > 0:
        unit = net[_up_to(len(net) - 1) - 1]
        if (unit[OUT] == 0) != add:
            continue
        wanted -= 1
        for j in range(width + 2):
            unit[j] = 0
        if add:
            unit[BIAS], unit[OUT] = _new_weight(), _new_weight()
            for _ in range(_up_to(width)):
                unit[_up_to(width) - 1] = _new_weight()


@kernel
def _change_links(net: Singles, add: bool) -> None:
    width, links, room = net.shape[1] - 2, 0, 0
    spare = np.empty(UNITS, np.int64)
    for u in range(UNITS):
        own = _links(net[u])
        spare[u] = 0 if net[u, OUT] == 0 else width - own if add else max(own - 1, 0)
        links, room = links + own, room + spare[u]
    wanted = min(_up_to(int(LINK_SHARE * links)), room)
    while wanted > 0:
        u, j = divmod(_up_to(UNITS * width) - 1, width)
        if spare[u] and (net[u, j] == 0) == add:
            net[u, j] = _new_weight() if add else 0.0
            spare[u] -= 1
            wanted -= 1


@kernel
def mutate(nets: Singles, kinds: Ints, noise: float, seed: int) -> None:
    """Give each network its kind of mutation, in place. One with no room for it is unchanged."""
    np.random.seed(seed)
    for k in range(len(nets)):
        net, kind = nets[k], kinds[k]
        if kind <= DELETE_UNITS:
            _change_units(net, kind == ADD_UNITS)
        elif kind <= DELETE_LINKS:
            _change_links(net, kind == ADD_LINKS)
        else:
            for u in range(UNITS + 1):
                for j in range(net.shape[1]):
                    if net[u, j] != 0:
                        moved = net[u, j] + noise * np.random.standard_normal()
                        net[u, j] = min(max(moved, -LIMIT), LIMIT)


def random_networks(count: int, width: int, rng: np.random.Generator) -> Singles:
    """Networks of one or two units, each on a random subset of the inputs."""
    nets = np.zeros((count, UNITS + 1, width + 2), np.float32)
    nets[:, UNITS, BIAS] = rng.uniform(-REACH, REACH, count)
    mutate(nets, np.full(count, ADD_UNITS), 0.0, int(rng.integers(2**32)))
    return nets
