"""The page at /docs. Its files come from a package, so it works offline."""

from html import escape

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

# Addresses are relative, so that it works under a proxy's prefix. As in the dashboard, a link's
# `#key=` never reaches a server: it moves from the address to the tab's own storage.
_BODY = """
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/static/swagger-ui.css">
<div id="swagger-ui"></div>
<script src="docs/static/swagger-ui-bundle.js"></script>
<script>
  function takeKey() {
    const key = new URLSearchParams(location.hash.slice(1)).get("key");
    if (!key) return;
    sessionStorage.setItem("docs-key", key);
    history.replaceState(null, "", location.pathname);
  }
  function authorise() {
    const key = sessionStorage.getItem("docs-key");
    if (key) ui.preauthorizeApiKey("key", key);
  }
  takeKey();
  const ui = SwaggerUIBundle({
    url: "openapi.json",
    dom_id: "#swagger-ui",
    deepLinking: true,
    showExtensions: true,
    showCommonExtensions: true,
    tryItOutEnabled: true,
    defaultModelsExpandDepth: 0,
    onComplete: authorise,
  });
  addEventListener("hashchange", () => {
    if (location.hash.startsWith("#key=")) {
      takeKey();
      authorise();
    }
  });
</script>
"""


def add_documentation(app: FastAPI) -> None:
    head = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(app.title)}</title>'
    )

    @app.get("/docs", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(head + _BODY)

    app.mount("/docs/static", StaticFiles(packages=[("fastapi_swagger", "resources")]))
