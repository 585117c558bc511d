"""The PEM paper's model: a user's expectations, and an item's utility against them."""
