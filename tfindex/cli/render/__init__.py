"""Turns answers into text. Nothing here knows SQL."""
