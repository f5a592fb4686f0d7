"""Measures a run on a Dask cluster. docs/clusters.md describes it.

On the client, `dispatch` hands `groups` (the cases of one kernel and size) to `hosts`, over a `connection`.
Each `order` carries the user's files (`sent_files`, found by `dependencies`). On a Dask worker, `dask_task`
starts an `agent` process, which measures with the same executor as a local run.
"""
