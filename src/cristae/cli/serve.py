from contextlib import closing
from typing import Annotated

from typer import Option

from cristae.cli import options
from cristae.cli.display import say
from cristae.errors import CristaeError


def serve(
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8765,
    model: options.ModelName = "default",
    threads: options.Threads = None,
    device: options.Device = "auto",
) -> None:
    """Serve a page, on this computer only, to paste or upload sequences."""
    import waitress

    from cristae.web.jobs import MOST_UNFINISHED, Jobs
    from cristae.web.server import MAX_BYTES, create_app

    with closing(Jobs(model, threads, device)) as jobs:
        try:
            server = waitress.create_server(
                create_app(jobs),
                host="127.0.0.1",
                port=port,
                threads=2 * MOST_UNFINISHED,  # calls to the JSON endpoint wait for their jobs
                # Up to here the app refuses, in words. Past it, the server does, without reading.
                max_request_body_size=2 * MAX_BYTES,
            )
        except OSError as error:
            raise CristaeError(
                f"Port {port}: {error.strerror}. Choose another with --port."
            ) from None
        say(f"Open http://127.0.0.1:{server.effective_port} in a browser. Ctrl-C stops the server.")
        server.run()
