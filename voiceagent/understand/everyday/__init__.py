"""Understands requests about lists, the weather, sums, units and the assistant itself."""
