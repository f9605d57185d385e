"""Drawing tracks on their video. Importing its parts imports OpenCV."""
