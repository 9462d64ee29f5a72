"""Attachments, from the copy into the store to the prompt that carries them."""
