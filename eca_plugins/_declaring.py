"""A short form for the declarations of one sub-package."""

from collections.abc import Mapping

from eca_core.registry import Declaration, Kind


def declare(
    kind: Kind,
    targets: Mapping[str, str],
    *,
    paper: str = "",
    requires: Mapping[str, Mapping[str, str]] | None = None,
    not_default: str = "",
) -> list[Declaration]:
    """Declare the plugins at `targets`. `paper` and `not_default` are names with spaces between."""
    return [
        Declaration(
            kind,
            name,
            f"eca_plugins.{kind}s.{target}",
            requires=(requires or {}).get(name, {}),
            default=name not in not_default.split(),
            groups=("paper",) if name in paper.split() else (),
        )
        for name, target in targets.items()
    ]
