"""Reads PDF files as they are laid out. They hold only placed letters and strokes."""
