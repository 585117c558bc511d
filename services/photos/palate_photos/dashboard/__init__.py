"""What an owner sees: one restaurant, through groups of at least five people."""
