"""Rendering for browsers and spreadsheets. Text from evidence is only ever shown as text."""

INDEX_PREFIX = '<!doctype html>\n<html lang="en" data-forensix="index">'
