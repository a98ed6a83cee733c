"""Short forms of a rating scale: the exact search for them, their validation and their use."""
