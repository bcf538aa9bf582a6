"""Everything that defines a file: atomic JSON, checkpoints, fingerprints and older formats."""
