"""Every reader of an older file format."""
