"""The worker process: its guardian, its job, its tasks, and how it loads the files of users."""
