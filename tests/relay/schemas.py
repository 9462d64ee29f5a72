"""The JSON Schemas that the manual publishes. Run it as a module to write them."""

import json
from pathlib import Path

from treadle_engine.contracts import relay_models

FOLDER = Path(__file__).parents[2] / "docs/schemas"
MODELS = [
    relay_models.ThreadLocatorV1,
    relay_models.ThreadReadProjectionV1,
    relay_models.ThreadMessageEnvelopeV1,
    relay_models.ThreadDeliveryReceiptV1,
]


def path_of(model):
    return FOLDER / f"{model.__name__}.json"


def schema_of(model):
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | model.model_json_schema()


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for model in MODELS:
        path_of(model).write_text(json.dumps(schema_of(model), indent=2) + "\n")
