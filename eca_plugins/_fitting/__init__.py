"""The numerical routines that the classifiers, regressors and transforms have in common."""
