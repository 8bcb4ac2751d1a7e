"""Engines for detecting, recognising and synthesising speech."""
