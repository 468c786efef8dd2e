"""Starts a daemon by forking a process that has imported it already, which saves each test a second."""

import multiprocessing
import os
import pkgutil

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


def become_daemon(environment):
    """Does what `start_daemon` does for the process that it starts."""
    os.environ.clear()
    os.environ.update(environment)
    os.setsid()
    os.chdir("/")
    with open(paths.run_file("start.log"), "w") as output:
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
    process.run("detached")


async def fork_daemon(environment):
    """Returns once the daemon serves or has failed. A client then meets that failure for itself."""
    starter = FORKS.Process(target=become_daemon, args=[environment])
    starter.start()
    await trio.to_thread.run_sync(starter.join)
