"""Why games end."""

import enum

from awale import _core


class Reason(enum.IntEnum):
    """Why a game ended. `str()` gives the lower-case name; either case works as an attribute."""

    majority = MAJORITY = 0
    ply_limit = PLY_LIMIT = 1
    no_move = NO_MOVE = 2
    repetition = REPETITION = 3
    three_seeds = THREE_SEEDS = 4
    no_capture = NO_CAPTURE = 5
    few_seeds = FEW_SEEDS = 6
    quiet_limit = QUIET_LIMIT = 7
    agreement = AGREEMENT = 8
    resignation = RESIGNATION = 9
    condition = CONDITION = 10

    def __str__(self) -> str:
        return self.name

    def __format__(self, spec: str) -> str:
        return format(self.value if spec.endswith("d") else self.name, spec)


_core.use_classes({"Reason": Reason})
