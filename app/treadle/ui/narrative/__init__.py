"""A thread's story on screen.

`pages` holds a window of the engine's items. `story` turns them into plain `rows`, with one
`*_rows` module for each kind. `scroller` places the rows that are visible, and `surface` paints
them. The `narrator` keeps these in step with the engine and with the `circumstances`.
`view` gives the rows their `controls`, whose `intents` the three performers carry out.
`seeking` brings an item into view, as for `finder`, and `read_marks` notes what was seen.
An agent's text only ever becomes styled spans. No HTML is made from it, so none can be injected.
"""
