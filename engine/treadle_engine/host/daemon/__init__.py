"""The host daemon: `LocalHost` for an engine on another machine. It outlives its link."""
