"""The commands that cli.py registers. Each imports its work only when it runs, so --help stays quick."""
