"""Games on disk: writing them in shards, and reading them back as training rows."""
