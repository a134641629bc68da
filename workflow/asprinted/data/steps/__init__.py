"""The steps that filter, derive, aggregate, join and reshape a data set."""
