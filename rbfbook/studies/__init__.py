"""Resumable parameter studies, and the paired comparison of their results."""
