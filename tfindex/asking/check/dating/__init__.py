"""Which releases the code was written for, and what it meant there."""
