"""From an image file to a web image and a feature vector."""
