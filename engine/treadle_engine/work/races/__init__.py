"""Races: one outcome sent to several agents or models."""
