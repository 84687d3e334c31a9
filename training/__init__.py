"""Trains, exports and evaluates the built-in text detector and recognizer."""
