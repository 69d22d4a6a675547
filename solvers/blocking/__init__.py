"""From a few key poses to the motion between them."""
