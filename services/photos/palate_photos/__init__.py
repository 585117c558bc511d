"""The photos service: which photo best explains a restaurant to a user or a group."""
