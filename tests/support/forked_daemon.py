"""Starts a daemon by forking a process that has imported it already, which saves each test a second."""

import multiprocessing
import os
import pkgutil
import runpy
import sys

import trio

from backline.daemon import paths, process, tools, wiring

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        __name__,
        "backline.daemon.lifecycle",
        *(
            module.name
            for package in (tools, wiring)
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        ),
    ]
)


def become_daemon(environment, script):
    """Does what `start_daemon` does for the process that it starts."""
    os.environ.clear()
    os.environ.update(environment)
    os.setsid()
    os.chdir("/")
    with open(paths.run_file("start.log"), "w") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    if script:
        sys.argv = [script, "detached"]
        runpy.run_path(script, run_name="__main__")
    else:
        process.run("detached")


async def fork_daemon(environment, script=None):
    """Returns once the daemon serves, or has failed, which the next client then meets for itself.

    `script` is run in place of the daemon's own module.
    """
    starter = FORKS.Process(target=become_daemon, args=[environment, script])
    starter.start()
    await trio.to_thread.run_sync(starter.join)
