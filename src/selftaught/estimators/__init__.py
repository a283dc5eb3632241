"""The scikit-learn estimators, which are thin covers on a `Model`."""
