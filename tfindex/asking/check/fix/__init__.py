"""Translates a program from its release to the installed one, or says why it cannot."""
