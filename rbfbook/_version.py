"""The package version, in a module that imports nothing."""

__version__ = "0.6.0"
