"""A strong player for any rules, in one call."""

from typing import SupportsIndex

from awale._agents.search import AlphaBeta
from awale._common.args import seed_or_entropy
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._networks.network import Network
from awale._networks.train import checked_effort, kept_file, train

_networks: dict[tuple[Rules, float, int], Network] = {}


def expert(
    rules: Rules | str | None = None,
    depth: int = 8,
    *,
    temperature: float = 0.5,
    temperature_plies: int = 20,
    effort: float = 1.0,
    seed: SupportsIndex | None = 0,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> AlphaBeta:
    """An `AlphaBeta` with a network trained for these rules, and varied openings.

    It always trains, so that every variant of a study gets the same effort, and it remembers its
    networks for the life of the process. The arguments are those of `AlphaBeta` and `train`.
    """
    agent = AlphaBeta(depth, temperature=temperature, temperature_plies=temperature_plies)
    LongCall(threads, progress)  # refuses bad values, even if nothing is trained
    key = Rules(rules), checked_effort(effort), seed_or_entropy(seed)
    if seed is None or key not in _networks:
        network = train(rules, effort=effort, seed=seed, threads=threads, progress=progress)
        key = *key[:2], network._training["seed"]
        _networks[key] = network
    elif (file := kept_file(*key, None)) and not file.exists():
        _networks[key].save(file)
    return agent.replace(evaluation=_networks[key])
