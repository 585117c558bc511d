"""Answers to requests, built from the model in memory."""
