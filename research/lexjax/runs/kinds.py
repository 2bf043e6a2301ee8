"""Finding a method by name: a built-in one without importing JAX, or the user's own."""

import dataclasses
import importlib
import sys
from pathlib import Path
from typing import Any

import lexjax
from lexjax import fingerprint
from lexjax.errors import InputError, did_you_mean
from lexjax.methods.settings import SETTINGS, SHORT_NAMES, UNFACTORISED, Sharing
from lexjax.settings import Settings

_TRAINER = "lexjax.training.train"


@dataclasses.dataclass(frozen=True)
class Kind:
    """A method, apart from its settings."""

    name: str
    """As in sgns, or my_package.module:Class."""

    @classmethod
    def named(cls, name: object) -> "Kind":
        name = str(name).strip()
        for short, public in SHORT_NAMES.items():
            if name.lower() in (short, public.lower()):
                return cls(short)
        module, _, inside = name.replace(":", ".").rpartition(".")
        if not (module and inside):
            raise InputError(
                f"There is no method {name!r:.60}.{did_you_mean(name.lower()[:60], SHORT_NAMES)} "
                f"Give one of {', '.join(SHORT_NAMES)}, or your own as package.module:Class. "
                "In a file, several go in brackets."
            )
        return cls(f"{module}:{inside}")

    @property
    def settings(self) -> type[Settings]:
        return SETTINGS[SHORT_NAMES[self.name]] if self.name in SHORT_NAMES else self.load()

    @property
    def is_seeded(self) -> bool:
        return self.name not in UNFACTORISED

    @property
    def sharing(self) -> Sharing | None:
        return getattr(self.settings, "SHARING", None)

    def code(self) -> str:
        """A hash of all the code that decides its vectors."""
        if self.name in SHORT_NAMES:
            return fingerprint.of_code(f"lexjax.methods.{self.name}", _TRAINER)
        # Through `import lexjax`, it may use any other method.
        others = (f"lexjax.methods.{name}" for name in SHORT_NAMES)
        named_in = self.name.partition(":")[0]
        return fingerprint.of_values(fingerprint.of_class(self.load(), named_in, _TRAINER, *others))

    def reload(self) -> Any:
        """The class as its files now have it, even if this process imported it before an edit."""
        if self.name not in SHORT_NAMES:
            for module in fingerprint.by_module(self.name.partition(":")[0]):
                if module.partition(".")[0] != "lexjax":
                    sys.modules.pop(module, None)
        return self.load()

    def load(self) -> Any:
        """The class."""
        if self.name in SHORT_NAMES:
            return getattr(lexjax, SHORT_NAMES[self.name])
        from lexjax.training.method import ClosedForm, Method

        module, _, inside = self.name.partition(":")
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        try:
            found = getattr(importlib.import_module(module), inside)
        except Exception as error:
            raise InputError(
                f"The method {self.name} cannot be imported ({type(error).__name__}: {error}). "
                "Install its package, or run this from the folder that holds it."
            ) from error
        if not (isinstance(found, type) and issubclass(found, Method | ClosedForm)):
            raise InputError(
                f"{self.name} is not a method. Extend Objective, Method or ClosedForm."
            )
        return found


BUILT_IN_SETTINGS = {name: None for kind in SETTINGS.values() for name in kind.names()}.keys()
