"""The user's settings."""

from treadle_engine.contracts.system import Settings, UpdateSettings
from treadle_engine.store.transaction import Reader, Transaction


def read_settings(db: Reader) -> Settings:
    return Settings.model_validate_json(db.meta("settings") or "{}")


def update_settings(tx: Transaction, request: UpdateSettings) -> Settings:
    changes = request.model_dump(exclude={"key"}, exclude_none=True)
    settings = Settings.model_validate(read_settings(tx).model_dump(exclude_unset=True) | changes)
    tx.set_meta("settings", settings.model_dump_json(exclude_unset=True))
    tx.publish("settings")
    return settings
