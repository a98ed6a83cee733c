"""A command's options, checked by the model that holds them."""

from typing import TypeVar

Model = TypeVar("Model")


def checked(model: type[Model], **given: object) -> Model:
    """An option that is None has its default. Raises InputError, with each fault under its option's name."""
    from pdscope.core.problems import validated  # pydantic would slow --help

    return validated(model, given, _option)  # type: ignore[type-var]


def _option(field: str) -> str:
    return "--quota" if field == "quotas" else f"--{field.replace('_', '-')}"
