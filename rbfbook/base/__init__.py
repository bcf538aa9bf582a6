"""What all the estimators share: base classes, validation, scaling, splits and size limits."""
