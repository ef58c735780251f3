import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from forensix.engine.runner import Detector
from forensix.pipeline import Pipeline
from forensix.testing import cut, mains_hum, write_media
from forensix.training.evaluation import evaluate
from forensix.training.fitting import train
from forensix_enf.analyzers.wavelet import classifiers
from forensix_enf.analyzers.wavelet.extraction import CentroidTracker, fit_autoregression
from forensix_enf.datasets.clips import ClipOptions, write_dataset


def make_mains(seconds, seed, noise=0.001):
    return mains_hum(seconds, 1000, harmonics={1: 0.5}, noise=noise, seed=seed)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paper")
    for seed in range(3):
        write_media(directory / "mains" / f"{seed}.wav", sound=make_mains(60, seed), rate=1000)
    return write_dataset([directory / "mains"], directory / "clips", ClipOptions(clip_count=15))


def analyze_with_model(model, samples, directory):
    path = write_media(directory / "questioned.wav", sound=samples, rate=1000)
    return Pipeline(["enf"], models={"enf": model}).analyze(path).results["enf"]


def test_the_signal_is_the_papers_weighted_mean_for_any_block_size():
    samples = mains_hum(3, 500, nominal_hz=60, harmonics={1: 0.1})
    frames = np.array([samples[start : start + 500] for start in range(0, 1001, 50)])
    magnitude = np.abs(np.fft.rfft(frames * np.hamming(500), 4096))
    hz = np.fft.rfftfreq(4096, 1 / 500)
    band = (hz >= 59.5) & (hz <= 60.5)
    tracker = CentroidTracker(60)
    for part in np.split(samples[None], [130, 777], axis=1):
        tracker.push_samples(part)
    assert tracker.signal == pytest.approx(
        magnitude[:, band] @ hz[band] / magnitude[:, band].sum(1)
    )


def test_autoregression_recovers_a_known_process():
    process = lfilter([1], [1, -0.6, 0.3], np.random.default_rng(0).normal(size=50_000))
    assert fit_autoregression(process) == pytest.approx([0.6, -0.3] + [0] * 12, abs=0.02)


def test_stored_classifiers_agree_with_scikit_learn():
    inputs, queries = np.random.default_rng(0).normal(3, 2, (2, 80, 14))
    edited = inputs[:, 0] > inputs[:, 1]
    scaled, scaled_queries = ((each - inputs.mean(0)) / inputs.std(0) for each in (inputs, queries))
    context = Detector.create("enf", {"enf.svm_c": 3, "enf.knn_neighbors": 7}).context
    expected = {
        "support_vectors": SVC(C=3).fit(scaled, edited).decision_function(scaled_queries),
        "nearest_neighbours": KNeighborsClassifier(7)
        .fit(scaled, edited)
        .predict_proba(scaled_queries)[:, 1]
        - 0.5,
    }
    for method, scores in expected.items():
        stored = classifiers.fit_classifier(method, inputs, edited, context, method)
        assert classifiers.compute_scores(method, stored, queries) == pytest.approx(
            scores, abs=1e-6
        )


@pytest.mark.parametrize("method", ["svm", "knn", "dnn"])
@pytest.mark.slow
def test_a_trained_method_detects_a_cut(dataset, tmp_path, method):
    model = train("enf", dataset, tmp_path / "lab", method=method, epochs=30)
    assert model.card.error_rates[0].value > 0.8
    edited = analyze_with_model(
        tmp_path / "lab", cut(make_mains(6.007, 9), 1000, 2.5, 3.507), tmp_path
    )
    untouched = analyze_with_model(tmp_path / "lab", make_mains(5, 9), tmp_path)
    assert edited.score > 0 > untouched.score
    assert edited.sections


@pytest.mark.slow
def test_it_abstains_outside_its_training(dataset, tmp_path):
    train("enf", dataset, tmp_path / "lab", method="svm")
    assert (
        "only for clips of"
        in analyze_with_model(tmp_path / "lab", make_mains(30, 9), tmp_path).summary
    )
    assert (
        "much noisier"
        in analyze_with_model(tmp_path / "lab", make_mains(5, 9, noise=0.2), tmp_path).summary
    )
    no_hum = mains_hum(5, 1000, harmonics={})
    assert analyze_with_model(tmp_path / "lab", no_hum, tmp_path).status == "not_applicable"


@pytest.mark.slow
def test_evaluate_locates_the_default_detectors_edits(dataset):
    rates = {rate.measure: rate.value for rate in evaluate("enf", dataset).rates}
    assert rates["false alarms"] == 0
    assert rates["edits caught"] > 0.8
    assert rates["caught edits placed within 0.5 s"] > 0.9
