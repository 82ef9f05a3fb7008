"""Which page opens a path. A page's module is imported only when it is needed."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from elench.tui.app.analysis.messages import Request

if TYPE_CHECKING:
    from elench.tui.app.application import Interface
    from elench.tui.app.frame.page import Page

# What the picker lists, by suffix.
KINDS = {".pv": "model", ".pi": "model", ".json": "report", ".solver_log": "log", ".tstp": "log", ".log": "log"}


def _is_cgc(request: Request) -> bool:
    if request.path.endswith((".pv", ".pi")):
        return False  # spares a model the import
    from elench.engine.cgc.sniffing import holds_artifacts

    return holds_artifacts(request.path)


def page_for(app: Interface, request: Request) -> Page:
    if request.suite or request.path.endswith(".toml"):
        from elench.tui.app.suite.page import SuitePage

        return SuitePage(app, request)
    if _is_cgc(request):
        from elench.tui.app.cgc.browser import BrowserPage

        return BrowserPage(app, request)
    if os.path.isdir(request.path):
        from elench.tui.app.files.page import FolderPage

        return FolderPage(app, request)
    if request.privacy is not None:
        from elench.tui.app.privacy.page import PrivacyPage

        return PrivacyPage(app, request)
    from elench.tui.app.model.page import ModelPage

    return ModelPage(app, request)
