"""Statistics that judge a model, with the participant as the unit of chance."""
