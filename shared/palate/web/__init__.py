"""What both HTTP services are made of."""
