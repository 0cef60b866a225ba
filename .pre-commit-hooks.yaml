- id: review-agent
  name: review-agent
  description: Review what is staged for the security, performance and complexity problems that it introduces.
  entry: review-agent review --staged --no-llm --quiet
  language: python
  # It reads the index itself, and a commit that only deletes files can remove a guard.
  pass_filenames: false
  always_run: true
  # A review that only warns would otherwise be hidden.
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
