"""Written by tools/fit_reaching.py.

The data was obtained from mocap.cs.cmu.edu (takes 137_26, 137_27 and 69_73), which was created with funding from NSF
EIA-0196217. Metres and seconds are for a body of reference size, and are the means of 3 moves to the floor.
"""

# The seconds of a move of the hand, its metres, and the share of its time at which it is fastest.
OUT = 1.13, 0.78, 0.55
BACK = 1.17, 0.88, 0.41
LOWEST_LEAN = 96  # degrees of the trunk, with the hand at the floor
CARRYING = 0.62, 0.20, 0.46  # in forearms: a wrist with a mug, from where the elbow would hang
