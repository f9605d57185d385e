"""Learning a camera's `Scene`. Importing its parts imports OpenCV."""
