"""The movement of the camera and the hands, to a fraction of a pixel."""
