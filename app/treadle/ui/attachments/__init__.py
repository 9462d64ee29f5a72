"""Files, folders and images that go with a message."""
