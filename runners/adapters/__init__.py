"""One adapter per framework. Each imports its framework only when it is needed."""
