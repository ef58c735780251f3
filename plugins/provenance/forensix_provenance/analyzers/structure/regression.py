"""A multinomial logistic regression on the individual traits of a signature."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forensix.signature import Reference, Signature
from forensix_provenance.analyzers.structure.ranking import LAYERS_BY_VIEW, VIEWS, View

_L2_PENALTY = 0.3
_MAX_ITERATIONS = 500


@dataclass(frozen=True)
class Regression:
    classes: Sequence[str]
    rows: Mapping[str, int]
    """Each known trait's row in the tables."""
    tables: Mapping[View, NDArray[np.float32]]

    def compute_log_probabilities(self, signature: Signature, view: View) -> dict[str, float]:
        """Return the log probability of each class, normalised over the known classes."""
        terms = {
            self.rows[t]: value
            for t, value in _encode_traits(signature, view).items()
            if t in self.rows
        }
        logits = np.array(list(terms.values())) @ self.tables[view][list(terms)]
        return dict(zip(self.classes, (logits - np.logaddexp.reduce(logits)).tolist(), strict=True))


def fit_regression(references: Sequence[Reference]) -> Regression:
    """Fit one coefficient table for each view."""
    classes = sorted({reference.label for reference in references})
    traits = sorted({trait for r in references for trait in _encode_traits(r.signature, "both")})
    rows = {trait: row for row, trait in enumerate(traits)}
    return Regression(
        classes, rows, {view: _fit_view(references, view, classes, rows) for view in VIEWS}
    )


def compute_source_weights(references: Sequence[Reference]) -> NDArray[np.float64]:
    """Return sample weights that sum to 1 for each pair of class and source."""
    sizes = Counter((reference.label, reference.group) for reference in references)
    return np.array([1 / sizes[reference.label, reference.group] for reference in references])


def _encode_traits(signature: Signature, view: View) -> dict[str, float]:
    """Return a sparse vector of trait values, in which each aspect has unit length."""
    return {
        f"{layer}/{aspect}/{value}": max(len(values), 1) ** -0.5
        for layer in LAYERS_BY_VIEW[view]
        for aspect, values in sorted(signature.get_traits(layer).items())
        for value in sorted(values) or [""]
    }


def _fit_view(
    references: Sequence[Reference], view: View, classes: Sequence[str], rows: Mapping[str, int]
) -> NDArray[np.float32]:
    """Return the multinomial coefficients of `view`, with shape (traits, classes)."""
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    usable = [r for r in references if all(map(r.signature.get_traits, LAYERS_BY_VIEW[view]))]
    labels = [classes.index(reference.label) for reference in usable]
    table = np.zeros((len(rows), len(classes)), np.float32)
    if len(set(labels)) < 2:
        return table
    inputs = np.zeros((len(usable), len(rows)))
    for index, reference in enumerate(usable):
        terms = _encode_traits(reference.signature, view)
        inputs[index, [rows[trait] for trait in terms]] = list(terms.values())
    # For two classes scikit-learn fits one vector, the difference of the two multinomial ones.
    is_binary = len(set(labels)) == 2
    estimator = LogisticRegression(
        alpha=_L2_PENALTY / (2 if is_binary else 1), fit_intercept=False, max_iter=_MAX_ITERATIONS
    ).fit(csr_array(inputs), labels, compute_source_weights(usable))
    table[:, estimator.classes_] = estimator.coef_.T * ([-0.5, 0.5] if is_binary else 1)
    return table
