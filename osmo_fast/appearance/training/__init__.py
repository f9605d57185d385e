"""Training: the association (`association/`), and the appearance network with its heads for a camera."""
