"""The stages of RBFRegressor: preprocessing, teacher, transfer set, students and uncertainty."""
