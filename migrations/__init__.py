"""Alembic migrations of the index format, installed as `tfindex.migrations`."""
