"""The commands that compute the book's stored results: long studies, timings and comparisons."""
