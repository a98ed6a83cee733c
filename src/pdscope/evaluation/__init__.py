"""Statistics that evaluate a model, with the participant as the sampling unit. `groups` are participants."""
