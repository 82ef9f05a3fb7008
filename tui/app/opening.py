"""Which screen opens a path. A screen's module is imported only when it is needed."""

from __future__ import annotations

import os

from elench.tui.app.analysis.messages import Request
from elench.tui.app.widgets.screen import DocumentScreen


def _is_cgc(path: str) -> bool:
    if path.endswith((".pv", ".pi")):
        return False  # spares a model the import
    from elench.engine.cgc.sniffing import holds_artifacts

    return holds_artifacts(path)


def screen_for(request: Request, query: int = 0) -> DocumentScreen:
    """The screen for what is asked. That of a model opens at the query with this index."""
    if request.suite or request.path.endswith(".toml"):
        from elench.tui.app.suite.document import SuiteDocument
        from elench.tui.app.suite.view import SuiteView

        return DocumentScreen(suite := SuiteDocument(request.plan), [SuiteView(suite)])
    if _is_cgc(request.path):
        from elench.tui.app.cgc.browser import BrowserView

        return DocumentScreen(browser := BrowserView(request.path, request.binaries), [browser])
    if os.path.isdir(request.path):
        from elench.tui.app.files.view import FilesView

        return DocumentScreen(files := FilesView(request), [files])
    if request.privacy is not None:
        from elench.tui.app.privacy.screen import PrivacyScreen

        return PrivacyScreen(request, query)
    from elench.tui.app.queries.screen import QueriesScreen

    return QueriesScreen(request, query)
