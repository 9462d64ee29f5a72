"""A thread's story on screen.

`pages` holds a window of the engine's items, `story` turns them into plain `rows`, `scroller`
places the rows that are visible, and `view` paints them and gives them their `controls`.
`seeking` brings an item into view, as for `finder`, and `read_marks` notes what was seen.
An agent's text only ever becomes styled spans. No HTML is made from it, so none can be injected.
"""
