"""Runs as a script: serves one model until its standard input closes, which the app's end does.

The settings come on that input, because other users can read a command line.
"""

import json
import os
import sys
import threading


def end_with_the_app() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=end_with_the_app, daemon=True)
    watcher.start()
    # The pipe to the app carries the address alone, whatever llama.cpp prints.
    to_app = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.model_alias = {settings["alias"]}
    params.api_keys = [settings["key"]]
    params.n_ctx = settings["context"]
    params.n_parallel = 1
    params.ui = False
    params.verbosity = 1  # Errors only.
    server = xllamacpp.Server(params)
    os.write(to_app, f"{server.listening_address}\n".encode())
    watcher.join()


if __name__ == "__main__":
    main()
