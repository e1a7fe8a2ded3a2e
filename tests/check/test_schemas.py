"""The published JSON Schemas are those of the models. Run this file as a script to write them again."""

import json
from pathlib import Path

import jsonschema
import pytest

from asspace.report.formats.document import Report
from asspace.workspace.config_schema import Configuration

FOLDER = Path(__file__).parents[2] / "docs" / "schemas"
MODELS = {"configuration": Configuration, "report": Report}


def current(name):
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **MODELS[name].model_json_schema()}


def published(name):
    return json.loads((FOLDER / f"{name}.schema.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_the_published_schema_is_current(name):
    assert published(name) == current(name), f"run: python {__file__}"


def test_a_report_is_valid(project):
    project.write({"k.cl": '#include "absent.h"\n' + project.FAULTY})
    report = project.report("k.cl", "absent.cl")
    assert all(report.values())
    jsonschema.validate(report, published("report"))


def test_the_configuration_s_schema_tells_right_from_wrong():
    validator = jsonschema.Draft202012Validator(published("configuration"))
    assert validator.is_valid({"std": "CL1.2", "overrides": [{"files": ["*.cl"], "std": ["CL2.0"]}]})
    assert not validator.is_valid({"defines": []})
    assert not validator.is_valid({"severity": {"conversion": "fatal"}})


if __name__ == "__main__":
    for name in MODELS:
        (FOLDER / f"{name}.schema.json").write_text(json.dumps(current(name), indent=2) + "\n")
