"""The behaviours that every character has, and the states that they lead between."""

from enum import IntEnum


class State(IntEnum):
    STAND = 0
    WALK = 1
    JOG = 2
    DUCK = 3
    CRAWL = 4


class Passage(IntEnum):
    """How a move gets past things. All but the first need something to get past."""

    UPRIGHT = 0
    DUCK = 1
    CRAWL = 2
    JUMP = 3


NEEDED = ("Start", "Walk", "Stop")  # these cannot be turned off
# What a second of each costs. The names are stored in files.
COSTS = {
    "Wait": 0.7,
    "Start": 1.0,
    "Walk": 1.0,
    "Veer": 1.2,
    "Turn": 1.45,
    "Sharp Turn": 1.9,
    "Stop": 1.0,
    "Turn on the Spot": 1.3,
    "Shuffle": 1.6,
    "Jog": 3.4,
    "Duck": 2.0,
    "Crawl": 2.0,
    "Step Over": 1.6,
    "Step Onto": 3.0,
    "Vault": 4.0,
    "Jump": 4.5,
}
