"""Tells loud recordings from quiet ones."""

from typing import Annotated

import msgspec
import numpy as np

from forensix import hookimpl
from forensix.bundles import Trained
from forensix.errors import NotApplicableError
from forensix.media import Needs, SoundNeed
from forensix.results import Result
from forensix.sections import Text
from forensix.settings import Settings

API_VERSION = 1


class Loudness(Settings, frozen=True):
    threshold: Annotated[float, msgspec.Meta(gt=0, description="Loud from here.")] = 0.5


@hookimpl
def register_settings():
    return Loudness


@hookimpl
def needs(media):
    if not media.audio:
        raise NotApplicableError("There is no sound.", level=None)
    return Needs(sound=SoundNeed(1000))


@hookimpl
def extract(decoded):
    return np.concatenate([block.samples[0] for block in decoded])


@hookimpl
def featurize(material):
    return {"level": material.std(), "start": material[:8]}


@hookimpl
def train(examples):
    middle = np.mean([example.features["level"] for example in examples], keepdims=True)
    return Trained(classes=["quiet", "loud"], arrays={"threshold": middle})


@hookimpl
def predict(features, context):
    model, level = context.model, features["level"]
    threshold = model.arrays["threshold"][0] if model else context.settings.threshold
    return Result(
        status="ok",
        verdict="loud" if level > threshold else "quiet",
        score=np.log10(level / threshold),
        scale="log10_lr",
        summary=f"The level is {level:.3f}.",
        details={"level": level},
        exhibits={"start": features["start"]},
    )


@hookimpl
def report(result):
    return [Text("Samples", f"{len(result.exhibits['start'])} shown")]
