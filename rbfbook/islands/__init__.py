"""The island model: populations that advance in epochs, in one process or on MPI engines."""
