"""Written by tools/fit_climbing.py.

The data was obtained from mocap.cs.cmu.edu (takes 13_33 and 82_04), which was created with funding from NSF
EIA-0196217. Seconds are for a body of reference size, lengths are in legs, and angles in radians.
"""

STEP_SECONDS = 1.59  # from one rung to the next
FOOT_SWING = 0.65  # in steps, like the next two
HAND_SWING = 0.31
HAND_LAG = 0.15  # by which a hand arrives after the foot of its side
RISE = 0.00, 0.06, 0.38, 0.82  # of the hips, in rungs, at even times from a foot's arrival
SLOPE = 0.35  # of the ladder
LEAN = 0.35  # of the trunk on it
SWAY = 0.11  # of the hips, to either side
CROUCH = 0.15  # by which the hips dip before a jump
CROUCH_LEAN = 0.76
LANDING_SPEED = 4.84  # in legs per second
LANDING_DEPTH = 0.56  # by which the hips then sink below standing
LANDING_LEAN = 0.99  # there
