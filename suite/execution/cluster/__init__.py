"""Measures a run on a Dask cluster. docs/clusters.md describes it.

On the client, `dispatch` hands groups (the cases of one kernel and size) from the `backlog` to the hosts
of the `roster`, over a `connection`. Each `order` carries a `parcel` of the user's files. On a Dask worker,
`relay` starts an `agent` process, which measures with the same executor as a local run.
"""
