"""Changes the text of a module, and writes the result."""
