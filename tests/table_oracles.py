"""Slow and obvious ways to value a board, which share no code with the tables."""

import functools
import itertools

import awale as aw
from support import house_options, random_rules


def tiny_rules(rng):
    """Random rules that have a table, played to the end on two or three pits a row."""
    return random_rules(
        rng,
        pits=rng.choice([2, 2, 3]),
        seeds_per_pit=3,
        stop_at_majority=False,
        repetitions=2,
        max_plies=None,
        relays=0,
        capture_while_sowing=False,
        empty_row=rng.choice(["plays_on", "plays_on", "plays_on", "ends"]),
        max_quiet_plies=None,
        min_seeds=rng.choice([0, 0, 0, 0, 3]),
        leftovers=rng.choice(["owner", "owner", "split", "nobody"]),
    )


def tiny_house_rules(rng):
    """Likewise with house rules. Half have an extra move that need not capture."""
    rules = tiny_rules(rng)
    again = ["lifted == 1", "mine", "pit == 0", "count == 1", "origin == 0 and not mine", "True"]
    options = {"again_if": rng.choice(again)} if rng.random() < 0.5 else {}
    # A layout may have fewer seeds than a test's boards, and no search follows 1,000 repetitions.
    options |= {"layout": None, "ignore_one_sided_repeats": False}
    return rules.replace(**house_options(rng, rules.pits, True) | options)


def every_board(rules, seeds):
    pits = range(2 * rules.pits)
    return [
        tuple(map(at.count, pits)) for at in itertools.combinations_with_replacement(pits, seeds)
    ]


def game_on(rules, board):
    return aw.Game(start=aw.Position.from_pits(board, rules=rules))


def lead(position):
    return position.captured[0] - position.captured[1]


def searched_value(game):
    """South's margin in the seeds on the board, by alpha-beta to the end of every line."""

    def search(floor, ceiling):
        if game.outcome is not None:
            return game.outcome.margin
        south = game.position.player == 0
        for move in game.legal_moves():
            game.play(move)
            value = search(floor, ceiling)
            game.undo()
            floor, ceiling = (max(floor, value), ceiling) if south else (floor, min(ceiling, value))
            if floor >= ceiling:
                break
        return floor if south else ceiling

    before, seeds = lead(game.position), int(game.position.pits.sum())
    return search(before - seeds, before + seeds) - before


def fixed_point(rules, max_seeds):
    """`{board: (low, high)}` by iterating the definition, from South's side, on real positions."""
    pits, south = rules.pits, {}

    def key(position):
        return tuple(position.pits.tolist()), position.player

    @functools.cache
    def choices(state):
        """Each move's gain for South and the state after it; no state where the game is over."""
        position = aw.Position.from_pits(state[0], player=state[1], rules=rules)
        if position.outcome is not None:
            return [(position.outcome.margin - lead(position), None)]
        after = [position.play(move) for move in position.legal_moves()]
        return [(lead(next_) - lead(position), key(next_)) for next_ in after]

    def step(state, values):
        worth = [gain + values.get(to, south.get(to, 0)) for gain, to in choices(state)]
        return min(worth) if state[1] else max(worth)

    def endless(state):
        rows = sum(state[0][:pits]) - sum(state[0][pits:]) if rules.leftovers == "owner" else 0
        return -rows if rules.misere else rows

    for seeds in range(max_seeds + 1):
        states = list(itertools.product(every_board(rules, seeds), (0, 1)))
        x, last_x = dict.fromkeys(states, -seeds), None
        while x != last_x:
            floor = {state: step(state, x) for state in states}
            y, last_y = dict.fromkeys(states, seeds), None
            while y != last_y:
                y, last_y = {s: max(floor[s], min(endless(s), step(s, y))) for s in states}, y
            x, last_x = y, x
        south |= x
    boards = [board for board, player in south if player == 0]
    return {board: (south[board, 0], -south[board[pits:] + board[:pits], 1]) for board in boards}
