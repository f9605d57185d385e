"""A drawn street, to show the whole product with no download."""
