"""Lists, weather, sums, units, and the assistant's own volume and abilities."""
