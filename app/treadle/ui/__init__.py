"""The window. `application` and what it imports stay free of pydantic, so that it paints first."""
