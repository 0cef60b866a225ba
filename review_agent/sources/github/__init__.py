"""A pull request as a change. Files come through git, so none of the API's limits on a diff applies."""
