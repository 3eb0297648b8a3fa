"""What may not be sent, kept or learned."""
