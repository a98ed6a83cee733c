"""Where the body and the hands are in a picture."""
