"""Read other tools' results from SARIF. Nothing here is imported unless a review is given such a file."""
