"""A command's options, checked by the model that holds them."""

from typing import TYPE_CHECKING, TypeVar

from pdscope.core.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


def checked(model: type[Model], **given: object) -> Model:
    """An option that is None has its default. Raises InputError, with each fault under its option's name."""
    from pydantic import ValidationError

    from pdscope.core.problems import explain

    try:
        return model(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as invalid:
        faults = [
            f"--{_option(str(error['loc'][0]))}: {explain(error)}" if error["loc"] else explain(error)
            for error in invalid.errors()
        ]
        raise InputError("; ".join(faults)) from invalid


def _option(field: str) -> str:
    return "quota" if field == "quotas" else field.replace("_", "-")
