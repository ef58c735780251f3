"""The features of one file, by analyzer."""

from typing import NotRequired, TypedDict

from forensix_camera_model.analyzers.sensor.extraction import SensorFeatures
from forensix_camera_model.analyzers.structure.extraction import StructureFeatures
from forensix_camera_model.features.sampling import ContentFeatures


class Features(TypedDict):
    structure: StructureFeatures
    content: NotRequired[ContentFeatures]
    sensor: NotRequired[SensorFeatures]
