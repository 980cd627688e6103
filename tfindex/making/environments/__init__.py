"""Makes a Python environment as of a day, in the cache. uv resolves and installs; nothing here reads a project."""
