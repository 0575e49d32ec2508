"""What the end-to-end cases and the Python tests share."""
