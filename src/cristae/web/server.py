"""The local page and the JSON endpoint."""

import io
from typing import Any

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from cristae.errors import CristaeError
from cristae.explain.variants import constructs
from cristae.io.sequences import ProteinFiles, clean_protein, require_usable
from cristae.io.sources import open_content
from cristae.io.writers import write_predictions
from cristae.protein import Protein
from cristae.web.jobs import Busy, Jobs, Submission
from cristae.web.report import PAGES

MAX_BYTES, MAX_PROTEINS, MAX_CONSTRUCTS = 20_000_000, 25_000, 25
LIMIT = f"{MAX_BYTES // 10**6} MB and {MAX_PROTEINS:,} proteins"
_TOO_LARGE = f"The limit is {LIMIT}. For more, use 'cristae predict'."


def create_app(jobs: Jobs) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BYTES,
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],  # against DNS rebinding
    )

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, "Requests from other sites are refused.")

    @app.errorhandler(CristaeError)
    def bad_input(error: CristaeError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 503 if isinstance(error, Busy) else 400

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Response, int]:
        message = _TOO_LARGE if isinstance(error, RequestEntityTooLarge) else error.description
        return jsonify(error=message), error.code or 500

    def job_of(id: str) -> Submission:
        return jobs.by_id.get(id) or abort(404, "That job is no longer kept. Submit it again.")

    def written(id: str, format: str) -> str:
        predictions, _ = job_of(id).result.result()
        write_predictions(predictions, stream := io.StringIO(), format, {"model": jobs.model})
        return stream.getvalue()

    @app.get("/")
    def page() -> str:
        return PAGES.get_template("form.html").render(
            limit=LIMIT, max_bytes=MAX_BYTES, model=jobs.model
        )

    @app.post("/jobs")
    def submit() -> tuple[Response, int]:
        upload, pasted = request.files.get("file"), request.form.get("sequences", "")
        sources = [(pasted, "the pasted text")] * bool(pasted.strip())
        proteins = _read(
            [*sources, (upload.read(), upload.filename or "the file")] if upload else sources
        )
        variants, tags = (
            request.form.get(name, "").replace(",", " ").split() for name in ("variants", "tags")
        )
        if len(variants) + len(tags) > MAX_CONSTRUCTS:
            raise CristaeError(
                f"The limit is {MAX_CONSTRUCTS} variants and tags. For more, use 'cristae explain'."
            )
        id = jobs.submit(
            proteins, "assume_mito" in request.form, constructs(proteins, variants, tags)
        )
        return jsonify(id=id), 202

    @app.get("/jobs/<id>")
    def status(id: str) -> Response:
        job = job_of(id)
        if finished := job.result.done():
            job.result.result()  # raises what the job raised
        task, done, total = job.progress
        return jsonify(finished=finished, task=task, done=done, total=total)

    @app.delete("/jobs/<id>")
    def cancel(id: str) -> tuple[str, int]:
        job_of(id).cancelled = True
        return "", 204

    @app.get("/jobs/<id>/report.html")
    def report(id: str) -> str:
        return job_of(id).result.result()[1]

    @app.get("/jobs/<id>/predictions.tsv")
    def table(id: str) -> Response:
        return Response(written(id, "tsv"), mimetype="text/tab-separated-values")

    @app.post("/api/predict")
    def predict() -> Response:
        body: Any = request.get_json() if request.is_json else {"sequences": request.get_data()}
        given = body.get("sequences") if isinstance(body, dict) else None
        if isinstance(given, dict) and all(isinstance(text, str) for text in given.values()):
            proteins = _checked([clean_protein(id, text) for id, text in given.items()])
        elif isinstance(given, str | bytes):
            proteins = _read([(given, "sequences")])
        else:
            raise CristaeError('Send {"sequences": FASTA text, or an object of ids and sequences}.')
        id = jobs.submit(proteins, body.get("assume_mito") is True, None)
        return Response(written(id, "json"), mimetype="application/json")

    return app


def _read(sources: list[Any]) -> list[Protein]:
    files = ProteinFiles(open_content(content, name, limit=MAX_BYTES) for content, name in sources)
    if len(files) > MAX_PROTEINS:
        raise RequestEntityTooLarge
    return _checked(list(files))


def _checked(proteins: list[Protein]) -> list[Protein]:
    if len(proteins) > MAX_PROTEINS:
        raise RequestEntityTooLarge
    if not proteins:
        raise CristaeError("Paste sequences, or choose a file.")
    require_usable(proteins)
    return proteins
