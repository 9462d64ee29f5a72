"""A prompt as content blocks."""

from collections.abc import Callable

from treadle_engine.contracts.attachments import PromptAttachment
from treadle_engine.contracts.host import Prompt
from treadle_engine.host.agents.wire import Json

_HEADING = "The user attached these to the message. They are copies that you can read:"


def content_blocks(prompt: Prompt, image_block: Callable[[str, str], Json]) -> list[Json]:
    """`image_block` is given a picture's path and media type. The user's own words come last."""
    blocks = [_text_block(text) for text in prompt.beside]
    if prompt.attachments:
        # As text, since agents paste a linked file whole into the prompt, or drop it.
        blocks.append(_text_block("\n".join([_HEADING, *map(_line, prompt.attachments)])))
    blocks += [
        image_block(attachment.picture, attachment.picture_type)
        for attachment in prompt.attachments
        if attachment.picture and attachment.picture_type
    ]
    # Providers refuse a blank block.
    if prompt.text.strip() or not prompt.attachments:
        blocks.append(_text_block(prompt.text))
    return blocks


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _line(attachment: PromptAttachment) -> str:
    kind = "a folder" if attachment.kind == "folder" else attachment.media_type
    shown = ", shown below" if attachment.picture else ""
    return f"- {attachment.path} ({kind}{shown}) {attachment.remark}".rstrip()
