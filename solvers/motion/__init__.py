"""The motion type, and what every solver does with it: contacts, planting and transitions."""
