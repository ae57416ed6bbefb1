"""`python -m isobit compare`: every tensor of a model, beside another runtime's."""
