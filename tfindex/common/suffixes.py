"""Which files hold which language."""

CPP_SUFFIXES = (".cc", ".h", ".cpp", ".cxx", ".hpp", ".cu", ".cuh")
PYTHON_SUFFIXES = (".py", ".pyi")
RELEASE_NOTES = "RELEASE.md"  # Beside the `tensorflow` folder of the sources.
