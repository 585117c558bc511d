"""The diner's view: a small site, which keeps its key on the server as a real one would."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Form, Header, Request, UploadFile
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.middleware.trustedhost import TrustedHostMiddleware

from palate import AsyncClient, Page, ServiceError, limits
from palate.answers.criteria import Strategy, UserFeedback
from palate.answers.photos import Ranking
from palate.client.fields import NewEvent
from palate.errors import Forbidden
from palate.web.problems import add_problem_handlers, problem
from palate_cli.demo.gallery import Withheld, why_withheld
from palate_cli.demo.preparing import Showcase
from palate_photos.api.dashboard import STATIC as DASHBOARD_STATIC

_GALLERY = 8


class PageBody(BaseModel):
    """The arguments of `client.page` that the site uses. The criteria service checks them."""

    user_id: str | None = None
    history: list[dict[str, Any]] | None = None
    user_ids: list[str] | None = None
    strategy: Strategy | None = None
    similar_to: str | None = None
    item_ids: list[str] | None = None
    exclude: list[str] | None = None
    filter: dict[str, Any] | None = None
    weights: dict[str, float] | None = None
    include_rated: bool | None = None
    limit: int | None = None
    offset: int | None = None


class RatingBody(BaseModel):
    user_id: str
    item_id: str
    overall: float
    criteria: dict[str, float]


class EventsBody(BaseModel):
    user_id: str
    item_ids: list[str]
    type: Literal["view", "click", "book"]
    answer_id: str | None = None


def _same_site(sec_fetch_site: Annotated[str, Header()] = "none") -> None:
    if sec_fetch_site not in ("none", "same-origin"):
        raise Forbidden("other sites' pages are not served")


def create_frontend(client: AsyncClient, showcase: Showcase, generated: bool) -> FastAPI:
    app = FastAPI(openapi_url=None, dependencies=[Depends(_same_site)])
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    add_problem_handlers(app)

    @app.exception_handler(ServiceError)
    async def relayed(_: Request, error: ServiceError) -> Any:
        return problem(error.status or 503, str(error))

    @app.get("/api/town")
    async def town() -> dict[str, Any]:
        return {
            "user_ids": showcase.user_ids,
            "schema": showcase.schema,
            "generated": generated,
            "has_photos": showcase.has_photos,
            "items": (await client.items())["items"],
        }

    @app.post("/api/page", response_model=None)
    async def page(body: PageBody) -> Page:
        return await client.page(**body.model_dump())

    @app.get("/api/past", response_model=None)
    async def past(user_id: str) -> UserFeedback:
        return await client.user_feedback(user_id)

    @app.get("/api/photos", response_model=None)
    async def photos(item_id: str, user_id: str) -> Ranking:
        return await client.ranking(
            user_id,
            item_id,
            limit=_GALLERY,
            skip_duplicates=True,
            skip_unfit=True,
            skip_low_rated=True,
            mix_subjects=True,
        )

    @app.put("/api/rating", status_code=204)
    async def rate(body: RatingBody) -> None:
        await client.put_ratings(
            [
                {
                    "user_id": body.user_id,
                    "item_id": body.item_id,
                    "overall": body.overall,
                    "criteria": body.criteria,
                }
            ]
        )

    @app.post("/api/events", status_code=204)
    async def record(body: EventsBody) -> None:
        await client.post_events(
            [
                NewEvent(
                    user_id=body.user_id, item_id=one, type=body.type, answer_id=body.answer_id
                )
                for one in body.item_ids
            ]
        )

    @app.post("/api/photo")
    async def upload(
        file: UploadFile, user_id: Annotated[str, Form()], item_id: Annotated[str, Form()]
    ) -> dict[str, Withheld | None]:
        image = await file.read(limits.IMAGE_BYTES + 1)
        uploaded = await client.upload_photo(user_id, item_id, image)
        return {"withheld": await why_withheld(client, uploaded["photo_id"])}

    app.mount("/dashboard/static", StaticFiles(directory=DASHBOARD_STATIC))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
