"""Written by tools/fit_handover.py.

The data was obtained from mocap.cs.cmu.edu (takes 22_13 and 23_13), which was created with funding from NSF
EIA-0196217. The seconds are for a body of reference size.
"""

OFFER_SECONDS = 0.64  # of the giver's reach
HOLD_SECONDS = 0.34  # for which both hands stay out
RETURN_SECONDS = 0.64
HALFWAY = 0.52  # the share of a move's time in which a hand goes half of its way
AHEAD = 0.88  # in arms, from the hips to the wrist and toward the other: the mean of the two
HEIGHT = 0.69  # of the receiver's wrist, from its hips to its shoulders
