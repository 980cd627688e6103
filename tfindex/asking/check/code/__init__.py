"""Reads the user's code: its files, what its names stand for, and which of it runs."""
