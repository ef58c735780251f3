"""Fuses the content analyzer's decision with the sensor metadata and the structure's result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from forensix.context import Context
from forensix.dataset import NATIVE
from forensix.results import ORIGIN, Answer, Finding, Result
from forensix.utils.arrays import Array
from forensix_camera_model.analyzers.cameras import CAMERAS_KEY, ReferenceCamera, describe_mode
from forensix_camera_model.analyzers.content import load_classifier
from forensix_camera_model.analyzers.content.open_set import ANY_PLATFORM, Decision
from forensix_camera_model.analyzers.features import Features
from forensix_camera_model.analyzers.sensor.inference import Comparison
from forensix_camera_model.analyzers.structure.extraction import Evidence
from forensix_camera_model.analyzers.structure.inference import predict_structure
from forensix_camera_model.analyzers.structure.makers import parse_maker
from forensix_camera_model.analyzers.structure.model import load_model
from forensix_camera_model.features.sampling import AUDIO, VIDEO, ContentFeatures
from forensix_camera_model.methods import get_method
from forensix_camera_model.settings import CameraSettings

SENSOR = "sensor metadata"

_CONFIDENT_PROBABILITY = 0.9
_MIN_SCENES_FOR_EXCLUSION = 5
_EXCLUSION_TEXT = "Another camera would give this result, and so might an unusual scene."
_REFERENCE_CAVEAT = "Chosen among the references; a similar camera can be mistaken for it."
_SENSOR_CAVEAT = "All phones with one camera module share that metadata, and it can be forged."
_ORIGINALITY_TEXTS = {
    "consistent": "The file is consistent with a camera original.",
    "inconsistent": "The file itself is not as a camera wrote it.",
    "inconclusive": "Whether the file is the camera's original is inconclusive.",
}
_UNUSABLE_REASONS = {VIDEO: "flat, saturated, too small or damaged", AUDIO: "silent or too short"}


def predict_result(features: Features, context: Context[CameraSettings]) -> Result:
    model = context.model
    assert model, "the core loads the shipped model unless the user names another"
    evidence = Evidence.from_features(features["structure"])
    structure = predict_structure(evidence, load_model(model))
    if not (classifier := get_method(context).classifier):
        return structure
    decision = load_classifier(classifier).classify_video(features["content"], context)
    limitations = _list_limitations(features["content"], decision)
    findings = [*structure.findings, *(Finding("limited_evidence", text) for text in limitations)]
    if decision is None:
        summary = f"Neither picture nor sound could be compared. {structure.summary}"
        return replace(structure, summary=summary, findings=findings)
    cameras = msgspec.convert(model.card.parameters[CAMERAS_KEY], list[ReferenceCamera])
    mode = describe_mode(evidence.signature, structure)
    sensor = {}
    if context.settings.sensor_metadata:
        sensor = {each.name: each.sensor.compare_video(features["sensor"]) for each in cameras}
    fusion = Fusion(replace(structure, findings=findings), decision, cameras, mode, sensor)
    return fusion.build_result()


@dataclass(frozen=True)
class Fusion:
    """Content and sensor metadata name the camera, unless other evidence contradicts them."""

    structure: Result
    content: Decision
    classes: Sequence[ReferenceCamera]
    """The reference cameras, and the background population if the model has one."""
    mode: str
    """`describe_mode` of the questioned file."""
    sensor: Mapping[str, Comparison] = field(default_factory=dict)
    """By class name."""

    @cached_property
    def decision(self) -> Decision:
        """The content's decision, updated by the sensor metadata."""
        ratios = np.array([self._get_comparison(each).likelihood_ratio for each in self.classes])
        if (background := self.content.background) is not None:  # a sample of a larger population
            ratios[background] = max(ratios[background], 1)
        prior = self.content.discount_novelty() if self.lens_matches else self.content
        return prior.apply_ratios(ratios)

    @property
    def lens_matches(self) -> list[str]:
        """The cameras that have the video's lens constant."""
        return [each.name for each in self.cameras if self._get_comparison(each).lens == "match"]

    @property
    def cameras(self) -> list[ReferenceCamera]:
        return [each for i, each in enumerate(self.classes) if i != self.content.background]

    @property
    def closest(self) -> ReferenceCamera:
        return self.classes[self.decision.closest_camera]

    @property
    def agreeing_evidence(self) -> list[str]:
        """The modalities, and `SENSOR`, that alone support the closest camera."""
        scores = self.decision.by_modality
        names = [name for name in scores if scores[name].argmax() == self.decision.closest_camera]
        return names + [SENSOR] * (self._get_comparison(self.closest).likelihood_ratio > 1)

    @property
    def is_excluded(self) -> bool:
        return self.decision.is_unknown and not self._find_exclusion_caveat()

    def build_result(self) -> Result:
        structure, decision = self.structure, self.decision
        conflicts = [Finding("disagreement", text) for text in self._list_conflicts()]
        probabilities = self._rank_classes(decision.probabilities * decision.known_probability)
        exclusions = [Finding("none_of_these", _EXCLUSION_TEXT)] * self.is_excluded
        result = replace(
            structure,
            status="inconclusive",
            verdict=None,
            score=probabilities[self.closest.name],
            score_subject=None,
            summary=f"{self._explain_abstention(bool(conflicts))} {structure.summary}",
            relies_on=["picture", "sound"],
            findings=[*conflicts, *structure.findings, *exclusions],
            answers=self._replace_origin(
                "None of the references" if exclusions else "Inconclusive"
            ),
            details=structure.details
            | {
                "basis": [],
                "candidates": [{"name": n, "probability": p} for n, p in probabilities.items()],
                "structure_candidates": structure.details["candidates"],
                "content": self._build_details(),
            },
        )
        return result if decision.camera is None or conflicts else self._name_camera(result)

    def _name_camera(self, result: Result) -> Result:
        camera, details, decision = self.closest, self.structure.details, self.decision
        modalities = self.agreeing_evidence or list(decision.by_modality)
        subject, findings = _join_names(modalities), result.findings
        if (claim := details["claimed"]) and not camera.matches_claim(claim):
            text = f"The tags say {claim}, but by its {subject} the video is from {camera.name}."
            findings = [Finding("disagreement", text), *findings]
        summary = f"By its {subject} the video is consistent with {camera.name}"
        if len(self.cameras) > 1:
            summary += f", of {len(self.cameras)} reference cameras"
        if decision.background is not None:
            summary += ", against a background population"
        if decision.platform not in (NATIVE, ANY_PLATFORM):
            summary += f", after a re-encode like {decision.platform}'s"
        summary += f". {_ORIGINALITY_TEXTS[details['original']]}"
        if modalities == [AUDIO] and details["original"] != "consistent":
            summary += " The picture does not confirm it, and an audio track can be replaced."
        if SENSOR in modalities:
            summary += f" {_SENSOR_CAVEAT}"
        # The structure's basis counts where it is known to agree.
        agrees = details["maker"] and any(map(parse_maker, (camera.name, *camera.claims)))
        return replace(
            result,
            status="ok",
            verdict=camera.name,
            summary=summary,
            findings=findings,
            answers=self._replace_origin(camera.name, _REFERENCE_CAVEAT),
            details=result.details
            | {"basis": [*modalities, *(details["basis"] if agrees else ())]},
        )

    def _explain_abstention(self, has_conflicts: bool) -> str:
        decision, name = self.decision, self.closest.name
        opening = f"By its {' and '.join(decision.by_modality)} the video"
        if self.is_excluded:
            return f"{opening} matches none of the {len(self.cameras)} reference cameras."
        if decision.is_unknown:
            caveat = self._find_exclusion_caveat()
            return f"{opening} is unlike the references, but that excludes no camera: {caveat}."
        if has_conflicts:
            return "The evidence disagrees, so no reference camera is named."
        if decision.probabilities.argmax() == decision.background:
            return f"{opening} is closer to the background population than to {name}."
        return f"{opening} is closest to {name}, but not clearly."

    def _find_exclusion_caveat(self) -> str | None:
        """Return why a large distance from every reference does not exclude their cameras."""
        decision = self.decision
        if decision.platform not in (NATIVE, ANY_PLATFORM) or not decision.is_comparable:
            return "its frame size or bit rate is unlike the references'"
        if names := [camera.name for camera in self.cameras if self.mode not in camera.modes]:
            return f"no reference of {names[0]} is known to be recorded and processed like it"
        if min(camera.scene_count for camera in self.cameras) < _MIN_SCENES_FOR_EXCLUSION:
            return f"a camera's references are grouped in under {_MIN_SCENES_FOR_EXCLUSION} scenes"
        if not decision.is_far:
            return "exclusion needs both picture and sound to differ by a wide margin"
        return None

    def _list_conflicts(self) -> Iterator[str]:
        """Describe evidence that is too strong for the content's decision to overrule."""
        decision, camera = self.decision, self.closest
        maker, claim = self.structure.details["maker"], self.structure.details["claimed"]
        confident = {
            modality: self.classes[int(scores.argmax())].name
            for modality, scores in decision.by_modality.items()
            if scores.max() >= _CONFIDENT_PROBABILITY
        }
        if len(set(confident.values())) > 1:
            video, audio = confident[VIDEO], confident[AUDIO]
            yield f"The picture matches {video}, but the sound matches {audio}."
        if self.lens_matches and decision.is_far and decision.is_comparable:
            yield f"The {SENSOR} matches {self.lens_matches[0]}, but picture and sound do not."
        for tagged in self.cameras if self.is_excluded else ():
            if claim in (tagged.name, *tagged.claims):
                yield f"The tags say {claim}, but the content is unlike {tagged.name}."
        if decision.camera is None:
            return
        opening = f"The content matches {camera.name}, but"
        lens = self._get_comparison(camera).lens
        if lens == "conflict" or (self.lens_matches and lens != "match"):
            yield f"{opening} the {SENSOR} shows another lens."
        for modality in decision.outlier_modalities:
            yield f"{opening} its {modality} is unlike that camera's."
        if maker and not camera.matches_maker(maker):
            yield f"{opening} the structure matches {maker}."
        elif claim and not camera.matches_claim(claim):
            if self.structure.verdict == claim:
                yield f"{opening} the tags, which the structure supports, say {claim}."
            elif VIDEO not in self.agreeing_evidence:
                yield f"The picture does not confirm {camera.name}, and the tags say {claim}."

    def _get_comparison(self, camera: ReferenceCamera) -> Comparison:
        return self.sensor.get(camera.name, Comparison())

    def _replace_origin(self, text: str, caveat: str | None = None) -> list[Answer]:
        others = [answer for answer in self.structure.answers if answer.question != ORIGIN]
        return [*others, Answer(ORIGIN, text, caveat=caveat)]

    def _build_details(self) -> dict[str, Any]:
        decision = self.decision
        votes = zip(self.classes, decision.votes, strict=False)
        return {
            "none_of_these": self.is_excluded,
            "unlike_references": decision.is_unknown,
            "compared_with": decision.platform,
            "cameras": self._rank_classes(decision.probabilities),
            "streams": {n: self._rank_classes(each) for n, each in decision.by_modality.items()},
            "sensor": {
                name: msgspec.to_builtins(each)
                for name, each in self.sensor.items()
                if each != Comparison()
            },
            "patch_votes": {camera.name: int(count) for camera, count in votes if count},
        }

    def _rank_classes(self, probabilities: Array) -> dict[str, float]:
        order = (-probabilities).argsort(kind="stable").tolist()
        return {self.classes[index].name: round(float(probabilities[index]), 4) for index in order}


def _join_names(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _list_limitations(content: ContentFeatures, decision: Decision | None) -> Iterator[str]:
    used = decision.by_modality if decision else ()
    for modality, rows in content["rows"].items():
        if modality == AUDIO and not content["has_audio"]:
            yield "The file has no sound."
        elif not len(rows):
            yield f"The {modality} was not used: it is {_UNUSABLE_REASONS[modality]}."
        elif modality not in used:
            yield f"The {modality} was not used: the references had too little of it."
    if content["is_small"] and VIDEO in used:
        yield "The frame is smaller than a 256x256 patch, so less of it was available."
