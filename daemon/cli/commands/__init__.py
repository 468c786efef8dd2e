"""The commands of `backline`. Every click command in a module's `commands` list is offered.

All of these modules load for every command, `backline hush` included, so heavy imports go inside functions.
"""
