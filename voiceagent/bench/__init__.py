"""Times this machine on speech that it synthesises."""
