"""One room's conversation: listening, taking turns and speaking."""
