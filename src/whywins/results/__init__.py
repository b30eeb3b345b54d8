"""The table of features, behaviour and outcomes, for any problem domain."""
