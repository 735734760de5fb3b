"""The `[models]` table of a study file."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    model_validator,
)

from graftwise._records import Record
from graftwise.errors import FileWords, suggestion
from graftwise.settings.catalogue import DEFAULT_MODELS, MODELS
from graftwise.tables.settings import as_list


def _model_key(key: str) -> str:
    if key not in MODELS:
        raise ValueError(f'there is no model "{key}". {suggestion(key, MODELS)}')
    return key


ModelKey = Annotated[str, AfterValidator(_model_key)]
ModelKeys = Annotated[tuple[ModelKey, ...], BeforeValidator(as_list)]


class ModelSettings(Record):
    """Which models are fitted, and which one is delivered.

    Each model has a key, such as `score` or `forest`. A table `[models.KEY]` holds that model's
    options.

    ```toml
    [models]
    run = ["score", "lasso"]

    [models.lasso]
    folds = 10
    ```
    """

    model_config = ConfigDict(extra="allow")

    run: ModelKeys = DEFAULT_MODELS
    """The models to fit and compare. With a list of horizons, the default is `score`, `cox` and
    `survival-forest` instead. With grades, it is `score`, `proportional-odds` and `ordinal-forest`.
    """
    deliver: ModelKey = "score"
    """The model that becomes `model.json` and the calculator. It is fitted even if `run` omits it.
    Not every model can be saved, and asking for one that cannot stops the study before any fitting.
    """
    save: ModelKeys = ()
    """Further models to save, each with its calculator, in the run's `models` folder."""

    @model_validator(mode="after")
    def _tables_of_models(self) -> Self:
        for key, table in (self.model_extra or {}).items():
            if key not in MODELS or not isinstance(table, dict):
                known = ["run", "deliver", "save", *MODELS]
                raise ValueError(f'there is no setting "{key}". {suggestion(key, known)}')
        if not isinstance(self.start_from, str | None):
            raise ValueError(
                FileWords(
                    'give start_from as text, as in start_from = "MELD".',
                    "name the score to start from.",
                )
            )
        return self

    @property
    def start_from(self) -> str | None:
        """The existing score to which the card adds its rules."""
        return self.options("score").get("start_from")

    @property
    def keys(self) -> tuple[str, ...]:
        """Those to run, the delivered one first."""
        return tuple(dict.fromkeys((self.deliver, *self.run, *self.save)))

    def options(self, key: str) -> dict[str, Any]:
        return (self.model_extra or {}).get(key, {})
