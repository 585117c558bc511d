"""The parts that are fitted to the data: ratings, neighbours and item statistics."""
