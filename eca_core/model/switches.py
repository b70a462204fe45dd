"""The switches of a search. A model file holds them, so they lie below `storage`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Switches:
    """Parts of the search that can be turned off, to see what each is worth.

    Parameters
    ----------
    feature_selection : bool, default=True
        If off, every pipeline uses all features.
    hyperparameter_tuning : bool, default=True
        If off, every plugin keeps its defaults. The target dimension is still searched.
    holistic_cv : bool, default=True
        If off, the steps before the classifier are fitted once, on all rows. They then see the
        validation rows and their labels, so the score is worthless; this is for studies only.
    early_discarding : bool, default=True
        If off, every candidate runs on every fold.
    importance_prior : bool, default=True
        If off, the first feature masks are drawn without regard to a forest's importances.

    References
    ----------
    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM.
    """

    feature_selection: bool = True
    hyperparameter_tuning: bool = True
    holistic_cv: bool = True
    early_discarding: bool = True
    importance_prior: bool = True
