"""ALS behind a plain FastAPI route: ids and scores, with no key, log or reasons.

It serves the home that PALATE_HOME names. FastAPI runs a plain `def` on a thread, which is slower.
"""

from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from benchmarks.als import fit_als, matrix_of
from palate.home import Home
from palate_criteria.storage.dataset import Dataset

Answer = dict[str, list[dict[str, str | float]]]

threadpool_limits(1)
data = Dataset.read(Home.open().database)
rows = {user_id: row for row, user_id in enumerate(data.user_ids)}
matrix = matrix_of(data.feedback)
model = fit_als(matrix, threads=1, iterations=2)  # more would not change what a request costs
app = FastAPI()


@app.get("/v1/recommendations")
async def on_the_loop(user_id: str) -> Answer:
    return recommend(user_id)


@app.get("/threaded/v1/recommendations")
def recommend(user_id: str) -> Answer:
    row = rows[user_id]
    items, scores = model.recommend(row, matrix[row], 10)
    pairs = zip(items.tolist(), scores.tolist(), strict=True)
    return {"items": [{"item_id": data.item_ids[item], "score": score} for item, score in pairs]}
