"""The named rules of `check`. catalog.py lists them."""
