"""The devices of the home, and the back ends that reach them."""
