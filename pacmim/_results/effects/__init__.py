"""What moving variables does to the response, on average."""
